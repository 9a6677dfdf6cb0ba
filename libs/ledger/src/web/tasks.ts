import type { Sql } from '#state';
import type { Task } from '#web';
import { DAY_MS } from '../history.js';
import { Conditions, NOW_MS, rowsOf } from '../sql.js';

export const WEB_TASK_DAYS = 30;
const TASKS_PER_CHUNK = 1000;

export const dayNumber = (timeMs: number): number => Math.floor(timeMs / DAY_MS);
const timeOf = ({ requestStartedAt, queuedAt }: Task): number => requestStartedAt ?? queuedAt;

const TASKS = rowsOf<Task>({
  day: ['bigint', (task) => dayNumber(timeOf(task))],
  at: ['bigint', timeOf],
  site: ['text', ({ url }) => new URL(url).host],
  source: ['text', ({ source }) => source],
  status: ['text', ({ status }) => status],
  code: ['text', ({ code }) => code],
  request_ms: ['bigint', ({ requestStartedAt: from, requestEndedAt: to }) => from && to && to - from],
  task: ['text', (task) => JSON.stringify(task)],
});

export async function logWebTasks(sql: Sql, tasks: readonly Task[]): Promise<void> {
  // A column of one empty cell arrives as no cell, which unnest pads with NULL all the same.
  await sql.query(
    `INSERT INTO web_tasks (${TASKS.names}) SELECT ${TASKS.names} FROM ${TASKS.from}`,
    TASKS.parameters(tasks),
  );
}

/** Newest first. */
export async function listWebTasks(
  sql: Sql,
  filter: { day?: number; site?: string; source?: string; status?: string; beforeId?: number; limit: number },
): Promise<(Task & { id: number })[]> {
  const where = new Conditions().add(filter.beforeId, (id) => `id < ${id}`);
  for (const column of ['day', 'site', 'source', 'status'] as const)
    where.add(filter[column], (own) => `${column} = ${own}`);
  const statement = `SELECT id, task FROM web_tasks WHERE ${where} ORDER BY id DESC LIMIT ${where.bind(filter.limit)}`;
  const rows = await sql.query<{ id: number; task: string }>(statement, where.parameters);
  return rows.map(({ id, task }) => ({ id, ...(JSON.parse(task) as Task) }));
}

/**
 * Packs old days' tasks a thousand to a row, which the database compresses. Also forgets candidates that nobody
 * wanted, and the reviews of agents' own fetches. Safe to run on several replicas at once.
 */
export async function archiveWebTasks(sql: Sql): Promise<void> {
  const before = `(SELECT ${NOW_MS} - ${WEB_TASK_DAYS * DAY_MS})`;
  const move = `
    WITH old AS (DELETE FROM web_tasks WHERE id IN (
      SELECT id FROM web_tasks WHERE day < ${before} / ${DAY_MS} ORDER BY day, id LIMIT ${TASKS_PER_CHUNK} FOR UPDATE SKIP LOCKED)
      RETURNING *)
    INSERT INTO web_tasks_archive SELECT day, min(id), string_agg(task, ',' ORDER BY id) FROM old GROUP BY day RETURNING 1`;
  while ((await sql.query(move)).length > 0);
  await sql.query(`DELETE FROM web_candidates WHERE status = 'pending' AND found_at < ${before}`);
  await sql.query(`DELETE FROM web_reviews WHERE source IS NULL AND at < ${before}`);
}

/** The chunk of an archived day that follows `afterId`, oldest first. */
export async function archivedWebTasks(
  sql: Sql,
  day: number,
  afterId = 0,
): Promise<{ tasks: Task[]; nextId?: number }> {
  const [chunk, next] = await sql.query<{ id: number; tasks: string }>(
    `SELECT first_id AS id, tasks FROM web_tasks_archive WHERE day = $1 AND first_id > $2 ORDER BY first_id LIMIT 2`,
    [day, afterId],
  );
  return { tasks: JSON.parse(`[${chunk?.tasks ?? ''}]`) as Task[], nextId: next && chunk!.id };
}
