import type { Sql } from '#state';
import { NOW_MS } from './sql.js';

/** A replica that has been silent for this long is taken to be gone. */
export const REPLICA_LIVE_MS = 6000;

/** A process that runs a gateway or a router. */
export interface Replica {
  id: string;
  tiers: readonly string[];
  /** The revision of the routes that it runs. */
  revision: number;
  /** Of the routes in its own files. */
  fileDigest: string;
}

export async function reportReplica(sql: Sql, { id, tiers, revision, fileDigest }: Replica): Promise<void> {
  await sql.query(
    `INSERT INTO replicas VALUES ($1, $2, $3, $4, ${NOW_MS})
     ON CONFLICT (id) DO UPDATE SET revision = $3, file_digest = $4, seen_at = excluded.seen_at`,
    [id, tiers.join(), revision, fileDigest],
  );
}

export async function liveReplicas(sql: Sql): Promise<(Replica & { seenAt: number })[]> {
  const rows = await sql.query<Omit<Replica, 'tiers'> & { tiers: string; seenAt: number }>(
    `SELECT id, tiers, revision, file_digest AS "fileDigest", seen_at AS "seenAt" FROM replicas
     WHERE seen_at > ${NOW_MS} - ${REPLICA_LIVE_MS} ORDER BY id`,
  );
  return rows.map((row) => ({ ...row, tiers: row.tiers.split(',') }));
}

export async function forgetReplicas(sql: Sql, id: string, silentForMs: number): Promise<void> {
  await sql.query(`DELETE FROM replicas WHERE id = $1 OR seen_at <= ${NOW_MS} - $2`, [id, silentForMs]);
}
