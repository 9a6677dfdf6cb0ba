import { timeOfId } from '#events';
import { indexKey, type Snapshot } from '#flows';
import type { Sql } from '#state';
import { snapshotOf } from './record-columns.js';

/** Dead letters with the same status, error code and event type. */
export interface Cause {
  count: number;
  /** When the oldest and the newest were accepted. */
  firstAt: number;
  lastAt: number;
  newest: Snapshot;
}

/** The largest first. Dead letters are always parked, so history is not read. */
export async function deadLetterCauses(sql: Sql, limit: number, origins?: readonly string[]): Promise<Cause[]> {
  const rows = await sql.query<{ count: number; first: string; last: string; flow: string; payload: string }>(
    `SELECT count, first, last, flow, payload FROM (
       SELECT count(*) AS count, min(id) AS first, max(id) AS last FROM flows WHERE status IN ('dead', 'manual')
         AND ($2::text[] IS NULL OR origin = ANY($2))
       GROUP BY status, error_code, event_type ORDER BY count DESC, last DESC LIMIT $1
     ) causes JOIN flows ON id = last ORDER BY count DESC, last DESC`,
    [limit, origins?.map(indexKey) ?? null],
  );
  return rows.map(({ count, first, last, ...row }) => ({
    count,
    firstAt: timeOfId(first),
    lastAt: timeOfId(last),
    newest: snapshotOf(row),
  }));
}
