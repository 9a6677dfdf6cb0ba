import { digest } from '#json';
import { MODES, pathsAbove, type ResourceNeed } from './needs.js';

// The stored form of `Occupancy`. A claim stands in one queue for each of its needs, and a queue is found by its
// labels, so that a change reads only the claims that it can bear on.

/** Of a queue's deferred claims, at least so many of the earliest and of the strongest are read. */
export const CONTENDERS = 25;

export interface Queue {
  name: string;
  /** Whoever is behind this many of it cannot go unless they do. */
  depth: number;
  labels: string[];
}

const at = (mode: string, path: string): string => digest('at', mode, path);
const below = (mode: string, path: string): string => digest('below', mode, path);

export function queuesOf(needs: readonly ResourceNeed[]): Queue[] {
  const all = digest(JSON.stringify(needs));
  return needs.map((need) => ({
    // Readers do not keep each other out, so only those with the very same needs stand or fall together.
    name: digest(JSON.stringify(need), need.mode === 'shared' ? all : ''),
    depth: Math.max(CONTENDERS, need.mode === 'counted' ? Math.ceil(need.capacity / need.amount) : 0),
    labels: [at(need.mode, need.resource), ...pathsAbove(need.resource).map((path) => below(need.mode, path))],
  }));
}

/** The labels of the queues that these needs may clash with. */
export function labelsMet(needs: readonly ResourceNeed[]): string[] {
  return needs.flatMap(({ resource, mode }) => [
    ...(mode === 'exclusive' ? MODES : ['exclusive']).flatMap((other) => [
      ...[...pathsAbove(resource), resource].map((path) => at(other, path)),
      below(other, resource),
    ]),
    ...(mode === 'counted' ? [at(mode, resource)] : []),
  ]);
}
