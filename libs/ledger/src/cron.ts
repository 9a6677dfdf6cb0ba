import type { Sql } from '#state';
import type { CronMark } from '#triggers';
import { readClock, NOW_MS } from './sql.js';

const columnsOf = (marks: ReadonlyMap<string, CronMark>): unknown[] => {
  const values = [...marks.values()];
  return [
    [...marks.keys()],
    values.map(({ version }) => version),
    values.map(({ timing }) => timing),
    values.map(({ sinceMs }) => sinceMs),
    values.map(({ throughMs }) => throughMs),
  ];
};
const GIVEN =
  'unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[]) AS given(trigger_id, version, timing, since, through)';

/** Locks these triggers' marks until the transaction ends, then reads the clock. A trigger that has none starts now. */
export async function lockCronMarks(
  sql: Sql,
  fresh: ReadonlyMap<string, CronMark>,
): Promise<{ marks: Map<string, CronMark>; nowMs: number }> {
  const rows = await sql.query<CronMark & { triggerId: string }>(
    `INSERT INTO cron_marks SELECT trigger_id, version, timing, now, now FROM ${GIVEN}, (SELECT ${NOW_MS} AS now) clock
     ORDER BY trigger_id
     ON CONFLICT (trigger_id) DO UPDATE SET through = cron_marks.through
     RETURNING trigger_id AS "triggerId", version, timing, since AS "sinceMs", through AS "throughMs"`,
    columnsOf(fresh),
  );
  return { marks: new Map(rows.map(({ triggerId, ...mark }) => [triggerId, mark])), nowMs: await readClock(sql) };
}

export async function saveCronMarks(sql: Sql, marks: ReadonlyMap<string, CronMark>): Promise<void> {
  await sql.query(
    `UPDATE cron_marks SET version = given.version, timing = given.timing, since = given.since, through = given.through
     FROM ${GIVEN} WHERE cron_marks.trigger_id = given.trigger_id`,
    columnsOf(marks),
  );
}
