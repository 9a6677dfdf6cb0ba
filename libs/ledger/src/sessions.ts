import type { JsonText } from '#json';
import type { Sql } from '#state';
import { NOW_MS } from './sql.js';

export type SessionEntries = Map<string, JsonText>;

const decode = (entries: string | undefined): SessionEntries =>
  new Map(JSON.parse(entries ?? '[]') as [string, JsonText][]);

export async function readSession(sql: Sql, session: string): Promise<SessionEntries> {
  const [row] = await sql.query<{ entries: string }>(
    `SELECT entries FROM sessions WHERE session = $1 AND expires_at > ${NOW_MS}`,
    [session],
  );
  return decode(row?.entries);
}

/** Reads a session for change within a transaction, and starts its life anew. */
export async function lockSession(sql: Sql, session: string, ttlMs: number): Promise<SessionEntries> {
  const [row] = await sql.query<{ entries: string }>(
    `INSERT INTO sessions VALUES ($1, ${NOW_MS} + $2, '[]') ON CONFLICT (session) DO UPDATE
     SET entries = CASE WHEN sessions.expires_at > ${NOW_MS} THEN sessions.entries ELSE '[]' END, expires_at = excluded.expires_at
     RETURNING entries`,
    [session, ttlMs],
  );
  return decode(row!.entries);
}

export async function writeSession(sql: Sql, session: string, entries: SessionEntries): Promise<void> {
  await sql.query(`UPDATE sessions SET entries = $2 WHERE session = $1`, [session, JSON.stringify([...entries])]);
}
