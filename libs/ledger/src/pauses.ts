import type { Sql } from '#state';
import { NOW_MS } from './sql.js';

export async function setPaused(sql: Sql, gate: string, paused: boolean): Promise<void> {
  const statement = paused
    ? `INSERT INTO pauses VALUES ($1, ${NOW_MS}) ON CONFLICT DO NOTHING`
    : `DELETE FROM pauses WHERE gate = $1`;
  await sql.query(statement, [gate]);
}

export async function pausedGates(sql: Sql): Promise<Set<string>> {
  return new Set(
    (await sql.query<{ gate: string }>(`SELECT gate FROM pauses`, [], 'keep-plan')).map(({ gate }) => gate),
  );
}
