import type { Sql } from '#state';
import { NOW_MS } from './sql.js';

export interface StoredKey {
  keyId: string;
  name: string;
  hash: string;
  /** Its scopes and limits. */
  rights: object;
  createdAt: number;
  revokedAt: number | null;
}

async function keysFrom(sql: Sql, statement: (columns: string) => string, parameters: unknown[]): Promise<StoredKey[]> {
  const columns = 'id AS "keyId", name, hash, rights, created_at AS "createdAt", revoked_at AS "revokedAt"';
  const rows = await sql.query<Omit<StoredKey, 'rights'> & { rights: string }>(statement(columns), parameters);
  return rows.map((row) => ({ ...row, rights: JSON.parse(row.rights) as object }));
}

/** Undefined if a key in use has that name. */
export async function addKey(
  sql: Sql,
  { keyId, name, hash, rights }: Omit<StoredKey, 'createdAt' | 'revokedAt'>,
): Promise<StoredKey | undefined> {
  const insert = (columns: string): string =>
    `INSERT INTO api_keys VALUES ($1, $2, $3, $4, ${NOW_MS}) ON CONFLICT DO NOTHING RETURNING ${columns}`;
  return (await keysFrom(sql, insert, [keyId, name, hash, JSON.stringify(rights)]))[0];
}

/** Undefined if no key in use has that id or name. */
export async function revokeKey(sql: Sql, idOrName: string): Promise<StoredKey | undefined> {
  const update = (columns: string): string =>
    `UPDATE api_keys SET revoked_at = ${NOW_MS} WHERE $1 IN (id, name) AND revoked_at IS NULL RETURNING ${columns}`;
  return (await keysFrom(sql, update, [idOrName]))[0];
}

/** Oldest first, the revoked ones too. */
export function listKeys(sql: Sql): Promise<StoredKey[]> {
  return keysFrom(sql, (columns) => `SELECT ${columns} FROM api_keys ORDER BY created_at, id`, []);
}

/** Grows with every change, because a key is only ever added or revoked. */
export async function keysVersion(sql: Sql): Promise<number> {
  const [row] = await sql.query<{ version: number }>(`SELECT count(*) + count(revoked_at) AS version FROM api_keys`);
  return row!.version;
}
