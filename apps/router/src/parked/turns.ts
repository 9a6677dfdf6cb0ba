import { delayedUntil, isOpen, toLedger, type Flow, type Lane, type Run, type Snapshot } from '#flows';
import { frontsOf, lockFlows, moveInLanes, type LaneEntry } from '#ledger';
import type { Entry } from './entry.js';
import type { TransactionContext } from './transaction.js';

export interface Turns {
  hasTurn(flow: Flow, run: Run): boolean;
  /** Flows outside the batch whose turn may have come, now locked. */
  successors: Snapshot[];
}

const wantedLanes = ({ flow }: Snapshot): Lane[] =>
  flow.runs.flatMap((run) => (run.state === 'pending' ? (run.lanes ?? []) : []));

/** Moves the batch's runs into and out of their lanes, and finds out who is at the front. */
export async function takeTurns(
  { sql, messages }: TransactionContext,
  entries: readonly Entry[],
  nowMs: number,
): Promise<Turns> {
  const leaving: LaneEntry[] = [];
  const joining: LaneEntry[] = [];
  for (const { flow } of entries) {
    for (const run of flow.runs) {
      const belongs = isOpen(run) && delayedUntil(flow, run) <= nowMs;
      for (const lane of run.lanes ?? []) {
        if (belongs !== (lane.place !== undefined)) (belongs ? joining : leaving).push({ lane, id: flow.id });
      }
    }
  }
  await moveInLanes(sql, leaving, joining);
  const left = leaving.map(({ lane }) => lane);
  const fronts = await frontsOf(sql, [...left, ...entries.flatMap(wantedLanes)]);

  const leftKeys = new Set(left.map(({ key }) => key));
  const next = new Set(fronts.filter(({ lane }) => leftKeys.has(lane)).map(({ id }) => id));
  for (const { flow } of entries) next.delete(flow.id);
  // Waiting here for a flow that another router holds could deadlock, so that one is told to look for itself.
  const successors = await lockFlows(sql, [...next], 'skip');
  for (const { flow } of successors) next.delete(flow.id);
  for (const id of next) messages.push(toLedger({ id, input: { kind: 'tick' } }));
  fronts.push(
    ...(await frontsOf(
      sql,
      successors.flatMap(wantedLanes).filter(({ key }) => !leftKeys.has(key)),
    )),
  );

  const places = new Set<number | undefined>(fronts.map(({ place }) => place));
  return { successors, hasTurn: (_flow, { lanes = [] }) => lanes.every(({ place }) => places.has(place)) };
}
