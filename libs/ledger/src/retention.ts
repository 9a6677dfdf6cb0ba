import { firstIdAt } from '#events';
import type { Database } from '#state';
import { createDays, DAY_MS, dropDaysBefore } from './history.js';
import { forgetHosts } from './hosts.js';
import { readClock } from './sql.js';

const BATCH = 5000;
const notParked = (id: string): string => `NOT EXISTS (SELECT FROM flows WHERE flows.id = ${id})`;

/**
 * Removes what is past retention. Dead letters stay, and with them everything that a replay rests on. Writes with a
 * `keyTemplate` and quotas stay too: their names sort after every id. Safe to run on several routers at once.
 */
export async function applyRetention(db: Database, retentionDays: number, stop?: AbortSignal): Promise<void> {
  const nowMs = await readClock(db);
  const keptFromMs = nowMs - retentionDays * DAY_MS;
  await createDays(db, [nowMs, nowMs + DAY_MS]);
  await dropDaysBefore(db, keptFromMs);
  await forgetHosts(db, DAY_MS);

  const purge = async (table: string, condition: string, parameters: unknown[]): Promise<void> => {
    const statement = `DELETE FROM ${table} WHERE ctid = ANY(ARRAY(SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${BATCH})) RETURNING 1`;
    while (!stop?.aborted && (await db.query(statement, parameters)).length === BATCH);
  };
  // A day later than history, which goes by whole days.
  const before = firstIdAt(keptFromMs - DAY_MS);
  await purge('flows', `id < $1 AND status = 'cancelled'`, [before]);
  await purge(
    'confirmations',
    `event_id < $1 AND state <> 'pending' AND call_due_at IS NULL AND ${notParked('event_id')}`,
    [before],
  );
  await purge('facets', `period < $1`, [firstIdAt(keptFromMs - 2 * DAY_MS)]);
  await purge('effects', `scope < $1 AND ${notParked('scope')}`, [before]);
  await purge('memos', `event_id < $1 AND ${notParked('event_id')}`, [before]);
  await purge('negotiations', `event_id < $1 AND ${notParked('event_id')}`, [before]);
  await purge('counters', `name < $1 AND ${notParked('left(name, 28)')}`, [before]);
  await purge('owners', `id < $1 AND window_from + window_ms < $2 AND ${notParked('owners.id')}`, [
    before,
    nowMs - DAY_MS,
  ]);
  await purge('replays', `id < $1 AND due_at IS NULL`, [before]);
  await purge('sessions', `expires_at < $1`, [nowMs]);
}
