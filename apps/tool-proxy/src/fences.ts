import { currentRun, rankOnceRun, type Grant } from '#flows';
import { archivedRanks, readFlows } from '#ledger';
import type { Sql } from '#state';

/** Tells, for these grants, whether the run has ended or passed to another epoch or host. */
export async function readFences(sql: Sql, grants: readonly Grant[]): Promise<(grant: Grant, host: string) => boolean> {
  const ids = [...new Set(grants.map(({ id }) => id))];
  const parked = await readFlows(sql, ids);
  const archived = await archivedRanks(
    sql,
    ids.filter((id) => !parked.has(id)),
  );
  return (grant, host) => {
    const flow = parked.get(grant.id);
    if (flow) return !currentRun(flow, { run: grant.run, epoch: grant.epoch, host });
    return grant.parked === true || (archived.get(grant.id) ?? -1) >= rankOnceRun(grant);
  };
}
