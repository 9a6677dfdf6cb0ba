import { MARK, watchMarksOf, type Snapshot } from '#flows';
import type { Sql } from '#state';
import { lockNames, rowsOf } from './sql.js';

export interface Mark {
  mark: string;
  id: string;
}

const MARKS = rowsOf<Mark>({ mark: ['text', ({ mark }) => mark], event_id: ['text', ({ id }) => id] });

export async function changeMarks(sql: Sql, added: readonly Mark[], removed: readonly Mark[]): Promise<void> {
  if (added.length > 0) {
    await sql.query(
      `INSERT INTO marks SELECT mark, event_id FROM ${MARKS.from} ON CONFLICT DO NOTHING`,
      MARKS.parameters(added),
      'keep-plan',
    );
  }
  if (removed.length > 0) {
    await sql.query(
      `DELETE FROM marks USING ${MARKS.from} WHERE marks.mark = given.mark AND marks.event_id = given.event_id`,
      MARKS.parameters(removed),
      'keep-plan',
    );
  }
}

/** The oldest flows that carry the mark. */
export async function markedFlows(sql: Sql, mark: string, limit: number | null = null): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(`SELECT event_id AS id FROM marks WHERE mark = $1 ORDER BY 1 LIMIT $2`, [
    mark,
    limit,
  ]);
  return rows.map(({ id }) => id);
}

/** A prefix ends in a space, and `!` is the next character. */
const afterAll = (prefix: string): string => `${prefix.slice(0, -1)}!`;

/** The distinct names under a prefix. It hops from each to the next, so a million flows behind one cost nothing. */
export async function markedNames(sql: Sql, prefix: string): Promise<string[]> {
  const rows = await sql.query<{ mark: string }>(
    `WITH RECURSIVE found(mark) AS (
       SELECT min(mark) FROM marks WHERE mark >= $1 AND mark < $2
       UNION ALL
       SELECT (SELECT min(mark) FROM marks WHERE mark > found.mark AND mark < $2) FROM found WHERE mark IS NOT NULL
     ) SELECT mark FROM found WHERE mark IS NOT NULL`,
    [prefix, afterAll(prefix)],
    'keep-plan',
  );
  return rows.map(({ mark }) => mark.slice(prefix.length));
}

/**
 * Wakes the flows that may be waiting for these events. Call it after the events are committed: a wait looks for its
 * event after its own commit too, so one of the two always sees the other.
 */
export async function wakeWatchers(sql: Sql, stored: () => readonly Snapshot[]): Promise<boolean> {
  if (!(await anyWatching(sql))) return false;
  const marks = stored().flatMap(({ flow }) => watchMarksOf(flow.event));
  const woken = await sql.query(
    `UPDATE flows SET wake_at = 0 WHERE id IN (
       SELECT id FROM flows WHERE id IN (SELECT event_id FROM marks WHERE mark = ANY($1)) ORDER BY id FOR UPDATE
     ) RETURNING 1`,
    [marks],
  );
  return woken.length > 0;
}

export async function countMarked(sql: Sql, marks: readonly string[]): Promise<number[]> {
  const rows = await sql.query<{ count: number }>(
    `SELECT (SELECT count(*) FROM marks WHERE mark = given.mark) AS count FROM unnest($1::text[]) WITH ORDINALITY given(mark, n) ORDER BY n`,
    [marks],
  );
  return rows.map(({ count }) => count);
}

/** Keeps other transactions from taking these marks, and returns the flows that carry them. */
export async function lockMarks(sql: Sql, marks: readonly string[]): Promise<string[]> {
  await lockNames(sql, 'marks', marks);
  return (
    await sql.query<{ id: string }>(`SELECT DISTINCT event_id AS id FROM marks WHERE mark = ANY($1)`, [marks])
  ).map(({ id }) => id);
}

export async function anyWatching(sql: Sql): Promise<boolean> {
  const first = `SELECT FROM marks WHERE mark >= $1 AND mark < $2 ORDER BY mark LIMIT 1`;
  return (await sql.query(first, [MARK.watch, afterAll(MARK.watch)], 'keep-plan')).length > 0;
}

export async function marksAmong(sql: Sql, marks: readonly string[]): Promise<Set<string>> {
  const rows = await sql.query<{ mark: string }>(`SELECT DISTINCT mark FROM marks WHERE mark = ANY($1)`, [marks]);
  return new Set(rows.map(({ mark }) => mark));
}
