import type { Claim } from './claim.js';

const runOf = ({ id, run }: Claim): string => `${id}.${run}`;

/**
 * A claim that would wait for itself. Claims are granted whole, so that takes a run that asks for more while it holds
 * some, or that holds some while it waits for a sub-agent.
 */
export function findDeadlocked(
  held: readonly Claim[],
  waiting: readonly Claim[],
  blockersOf: (claim: Claim) => Claim[],
): Claim | undefined {
  const holding = new Set(held.flatMap((claim) => [runOf(claim), claim.id]));
  const stalling = new Map<string, Claim[]>();
  for (const claim of waiting) {
    for (const name of [runOf(claim), ...claim.awaitedBy]) {
      if (holding.has(name)) stalling.set(name, [...(stalling.get(name) ?? []), claim]);
    }
  }
  const blockers = new Map<Claim, Claim[]>();
  const waitsFor = (claim: Claim): Claim[] => {
    if (claim.state === 'held') return [runOf(claim), claim.id].flatMap((name) => stalling.get(name) ?? []);
    if (!blockers.has(claim)) blockers.set(claim, blockersOf(claim));
    return blockers.get(claim)!;
  };

  const latestFirst = [...new Set([...stalling.values()].flat())].sort((a, b) => b.place - a.place);
  return latestFirst.find((suspect) => {
    // A set's iterator also visits what is added along the way.
    const reached = new Set(waitsFor(suspect));
    for (const claim of reached) for (const next of waitsFor(claim)) reached.add(next);
    return reached.has(suspect);
  });
}
