import { timeOfId } from '#events';
import type { Flow } from '#flows';
import type { Sql } from '#state';

/** Dead letters with the same status, error code and event type. */
export interface Cause {
  count: number;
  /** When the oldest and the newest were accepted. */
  firstAt: number;
  lastAt: number;
  newest: Flow;
}

/** The largest first. Dead letters are always parked, so history is not read. */
export async function deadLetterCauses(sql: Sql, limit: number): Promise<Cause[]> {
  const rows = await sql.query<{ count: number; first: string; last: string; flow: string }>(
    `SELECT count, first, last, flow FROM (
       SELECT count(*) AS count, min(id) AS first, max(id) AS last FROM flows WHERE status IN ('dead', 'manual')
       GROUP BY status, error_code, event_type ORDER BY count DESC, last DESC LIMIT $1
     ) causes JOIN flows ON id = last ORDER BY count DESC, last DESC`,
    [limit],
  );
  return rows.map(({ count, first, last, flow }) => ({
    count,
    firstAt: timeOfId(first),
    lastAt: timeOfId(last),
    newest: JSON.parse(flow) as Flow,
  }));
}
