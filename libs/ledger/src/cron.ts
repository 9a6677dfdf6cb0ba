import type { Sql } from '#state';
import type { CronMark } from '#triggers';
import { NOW_MS } from './sql.js';

/** Locks the mark until the transaction ends, then reads the clock. A trigger that has none starts now. */
export async function lockCronMark(
  sql: Sql,
  triggerId: string,
  { version, timing }: CronMark,
): Promise<{ mark: CronMark; nowMs: number }> {
  const [row] = await sql.query<CronMark & { nowMs: number }>(
    `INSERT INTO cron_marks VALUES ($1, $2, $3, ${NOW_MS})
     ON CONFLICT (trigger_id) DO UPDATE SET through = cron_marks.through
     RETURNING version, timing, through AS "throughMs", ${NOW_MS} AS "nowMs"`,
    [triggerId, version, timing],
  );
  const { nowMs, ...mark } = row!;
  return { mark, nowMs };
}

export async function saveCronMark(sql: Sql, triggerId: string, mark: CronMark): Promise<void> {
  await sql.query(`UPDATE cron_marks SET version = $2, timing = $3, through = $4 WHERE trigger_id = $1`, [
    triggerId,
    mark.version,
    mark.timing,
    mark.throughMs,
  ]);
}
