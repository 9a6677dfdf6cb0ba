import type { Claim } from './claim.js';
import { Occupancy } from './occupancy.js';

const runOf = ({ id, run }: Claim): string => `${id}.${run}`;

/** The ancestors that may be waiting for a sub-agent. One that only emitted an event has not waited for it. */
export function awaitingAncestors(ancestors: readonly string[], spawnDepth = ancestors.length): string[] {
  return ancestors.slice(-spawnDepth);
}

/**
 * The latest claim that would wait for itself. Claims are granted whole, so that takes a run that asks for more while it
 * holds some, or that holds some while it waits for a sub-agent. `waiting` is in order of precedence.
 */
export function findDeadlocked(held: readonly Claim[], waiting: readonly Claim[]): Claim | undefined {
  const stalling = new Map<string, Claim[]>(
    held.flatMap((claim) => [runOf(claim), claim.id]).map((name) => [name, []]),
  );
  for (const claim of waiting) for (const name of [runOf(claim), ...claim.awaitedBy]) stalling.get(name)?.push(claim);
  const suspects = new Set([...stalling.values()].flat());
  if (suspects.size === 0) return undefined;

  const waitsFor = new Map<Claim, Claim[]>();
  for (const claim of held) waitsFor.set(claim, [...stalling.get(runOf(claim))!, ...stalling.get(claim.id)!]);
  const ahead = new Occupancy(held);
  for (const claim of waiting) {
    waitsFor.set(
      claim,
      Array.from(ahead.clashes(claim.needs), ({ rival }) => rival),
    );
    ahead.add(claim);
  }
  return stuckAmong(waitsFor)
    .filter((claim) => suspects.has(claim))
    .sort((a, b) => b.place - a.place)
    .find((suspect) => {
      // A set's iterator also visits what is added along the way.
      const reached = new Set(waitsFor.get(suspect));
      for (const claim of reached) for (const next of waitsFor.get(claim)!) reached.add(next);
      return reached.has(suspect);
    });
}

/** Those that are in a circle of waits or behind one, which is nearly always none. */
function stuckAmong(waitsFor: ReadonlyMap<Claim, readonly Claim[]>): Claim[] {
  const stuck = new Set(waitsFor.keys());
  for (let before = Infinity; stuck.size < before;) {
    before = stuck.size;
    for (const claim of stuck) if (!waitsFor.get(claim)!.some((other) => stuck.has(other))) stuck.delete(claim);
  }
  return [...stuck];
}
