import type { Sql } from '#state';
import { NOW_MS } from './sql.js';

export interface AuditEntry {
  /** The name of the key or token. */
  actor: string;
  action: string;
  target?: string;
  detail?: unknown;
}

export async function audit(sql: Sql, entry: AuditEntry): Promise<void> {
  await sql.query(`INSERT INTO audit (at, entry) VALUES (${NOW_MS}, $1)`, [JSON.stringify(entry)]);
}

/** Newest first. */
export async function listAudit(
  sql: Sql,
  beforeId: number | undefined,
  limit: number,
): Promise<(AuditEntry & { id: number; at: number })[]> {
  const rows = await sql.query<{ id: number; at: number; entry: string }>(
    `SELECT id, at, entry FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2`,
    [beforeId ?? Number.MAX_SAFE_INTEGER, limit],
  );
  return rows.map(({ id, at, entry }) => ({ id, at, ...(JSON.parse(entry) as AuditEntry) }));
}
