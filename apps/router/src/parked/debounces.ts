import { debounce, MARK, openDebounces, type Contender, type Snapshot } from '#flows';
import { lockFlows, lockMarks } from '#ledger';
import type { Sql } from '#state';
import type { Entry } from './entry.js';

/** Sets each new flow on a debounced route against the one that holds its key. `enter` adds a flow to the transaction. */
export async function debounceArrivals(
  sql: Sql,
  entries: ReadonlyMap<string, Entry>,
  enter: (snapshot: Snapshot) => void,
  nowMs: number,
): Promise<void> {
  const arriving = [...entries.values()].flatMap(({ flow }) =>
    openDebounces(flow).filter(({ until }) => until === undefined),
  );
  if (arriving.length === 0) return;
  const contenders = new Map(arriving.map(({ key }): [string, Contender[]] => [key, []]));
  const holders = await lockMarks(
    sql,
    [...contenders.keys()].map((key) => MARK.debounce + key),
  );
  for (const snapshot of await lockFlows(
    sql,
    holders.filter((id) => !entries.has(id)),
  ))
    enter(snapshot);
  for (const { flow, step } of entries.values()) {
    for (const each of openDebounces(flow)) contenders.get(each.key)?.push({ step, debounce: each });
  }
  for (const rivals of contenders.values()) debounce(rivals, nowMs);
}
