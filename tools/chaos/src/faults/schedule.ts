import type { Tier } from '#dev/rig';
import type { Random } from '../random.js';

const TIERS: Tier[] = ['gateway', 'router', 'executor-host', 'tool-proxy'];
const SERVERS = ['kafka', 'redis', 'postgres'] as const;

export type Action = 'kill' | 'pause' | 'drain' | 'restart' | 'flush' | 'cut' | 'stall' | 'slow' | 'hang';
export type Target = Tier | (typeof SERVERS)[number] | 'downstream';

export interface PlannedFault {
  action: Action;
  target: Target;
  /** The share of the run's events that are sent before it. */
  after: number;
  holdMs: number;
  /** In [0, 1): which replica, or which partition's leader. */
  choice: number;
}

/** One that happened. */
export interface Fault extends Pick<PlannedFault, 'action' | 'target'> {
  /** The process that it hit. */
  victim?: string;
  from: number;
  /** When the process went on, or its successor was ready. Unset while it lasts. */
  to?: number;
}

type Kind = readonly [Action, Target];

/** The first round has only these, so that a short run covers them. */
export const KINDS: readonly Kind[] = [
  ...TIERS.flatMap((tier): Kind[] => [
    ['kill', tier],
    ['pause', tier],
  ]),
  ['kill', 'kafka'],
  ['kill', 'redis'],
  ['flush', 'redis'],
  ['restart', 'postgres'],
  ...SERVERS.map((server): Kind => ['cut', server]),
  ['cut', 'downstream'],
  ['slow', 'downstream'],
  ['hang', 'downstream'],
];
const FURTHER_KINDS: readonly Kind[] = [
  ['kill', 'postgres'],
  ...SERVERS.map((server): Kind => ['stall', server]),
  ...TIERS.slice(1).map((tier): Kind => ['drain', tier]),
];

export const nameOf = ({ action, target }: Pick<Fault, 'action' | 'target'>): string => `${action}-${target}`;

/** Some pauses and stalls outlast the 10 s after which a process loses its partitions and its runs. */
function holdOf(action: Action, random: Random): number {
  if (action === 'flush') return 0;
  if (action === 'pause' || action === 'stall') return random.between(1000, 15_000);
  return action === 'slow' || action === 'hang' ? random.between(3000, 8000) : random.between(200, 5000);
}

/** Deals the kinds in shuffled rounds, so that each comes up. `only` keeps those whose name it matches. */
export function schedule(random: Random, count: number, only?: RegExp): PlannedFault[] {
  const wanted = (kind: Kind): boolean => only?.test(nameOf({ action: kind[0], target: kind[1] })) ?? true;
  const all = [...KINDS, ...FURTHER_KINDS].filter(wanted);
  if (all.length === 0) throw new RangeError(`No fault's name matches ${only}.`);
  const kinds = random.shuffled(KINDS.filter(wanted));
  while (kinds.length < count) kinds.push(...random.shuffled(all));
  return kinds.slice(0, count).map(([action, target], index) => ({
    action,
    target,
    after: (0.9 * (index + random.next())) / count,
    holdMs: holdOf(action, random),
    choice: random.next(),
  }));
}
