import type { JsonText } from '#json';
import type { Sql } from '#state';
import type { RecordFilter } from './records.js';
import { NOW_MS } from './sql.js';

export interface ReplayRequest {
  action: 'replay' | 'discard' | 'resolve';
  filter: RecordFilter;
  ratePerSec?: number;
  resolution?: { happened: boolean; result?: JsonText };
}

/** An operator's order to replay, discard or resolve dead letters, which routers work through in id order. */
export interface Replay {
  id: string;
  request: ReplayRequest;
  state: 'running' | 'done' | 'cancelled';
  total: number;
  done: number;
  afterId: string;
}

const COLUMNS = `id, request, state, total, done, after_id AS "afterId"`;

async function query(sql: Sql, statement: string, parameters: unknown[] = []): Promise<Replay[]> {
  const rows = await sql.query<Omit<Replay, 'request'> & { request: string }>(statement, parameters);
  return rows.map((row) => ({ ...row, request: JSON.parse(row.request) as ReplayRequest }));
}

export async function addReplay(sql: Sql, id: string, request: ReplayRequest, total: number): Promise<void> {
  await sql.query(`INSERT INTO replays (id, request, state, total, due_at) VALUES ($1, $2, 'running', $3, ${NOW_MS})`, [
    id,
    JSON.stringify(request),
    total,
  ]);
}

export async function findReplay(sql: Sql, id: string): Promise<Replay | undefined> {
  return (await query(sql, `SELECT ${COLUMNS} FROM replays WHERE id = $1`, [id]))[0];
}

export async function lockDueReplay(sql: Sql): Promise<Replay | undefined> {
  const due = `SELECT ${COLUMNS} FROM replays WHERE due_at <= (SELECT ${NOW_MS}) ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED`;
  return (await query(sql, due))[0];
}

/** `pauseMs` counts from when this step was due, so that the rate holds; undefined ends the replay. */
export async function advanceReplay(
  sql: Sql,
  { id, done, afterId }: Replay,
  pauseMs: number | undefined,
): Promise<void> {
  await sql.query(
    `UPDATE replays SET done = $2, after_id = $3, due_at = greatest(due_at, ${NOW_MS} - 100) + $4::bigint,
       state = CASE WHEN $4::bigint IS NULL THEN 'done' ELSE state END WHERE id = $1`,
    [id, done, afterId, pauseMs ?? null],
  );
}

export async function cancelReplay(sql: Sql, id: string): Promise<void> {
  await sql.query(`UPDATE replays SET state = 'cancelled', due_at = NULL WHERE id = $1 AND state = 'running'`, [id]);
}
