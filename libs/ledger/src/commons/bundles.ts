import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { ENTRY_KINDS, HOT_DAYS, type EntryKind, type MemoryEntry } from '#commons';
import { firstIdAt, timeOfId } from '#events';
import type { Database, Sql } from '#state';
import { DAY_MS } from '../history.js';
import { Conditions, readClock } from '../sql.js';
import { entryOf, type EntryRow } from './entries.js';

/** Gzipped JSON: a list of rows. */
const FORMAT = 1;
const MAX_BUNDLED = 1000;

/** Old entries of one kind and one day. */
export interface Bundle {
  bundleId: string;
  kind: EntryKind;
  from: number;
  to: number;
  count: number;
  bytes: number;
}

/** Moves the whole days that are no longer hot into bundles. Safe to run on several routers at once. */
export async function compressMemory(db: Database, stop?: AbortSignal): Promise<void> {
  const hotFromMs = (Math.floor((await readClock(db)) / DAY_MS) - HOT_DAYS) * DAY_MS;
  for (const kind of ENTRY_KINDS) {
    while (!stop?.aborted && (await db.transaction((sql) => bundleOldest(sql, kind, hotFromMs))));
  }
}

async function bundleOldest(sql: Sql, kind: EntryKind, hotFromMs: number): Promise<boolean> {
  const oldest = await sql.query<EntryRow & { key: string }>(
    `SELECT key, id, entry FROM memory WHERE kind = $1 AND id < $2 ORDER BY id LIMIT ${MAX_BUNDLED} FOR UPDATE SKIP LOCKED`,
    [kind, firstIdAt(hotFromMs)],
  );
  if (oldest.length === 0) return false;
  const dayOf = ({ id }: EntryRow): number => Math.floor(timeOfId(id) / DAY_MS);
  const rows = oldest.filter((row) => dayOf(row) === dayOf(oldest[0]!));
  const packed = await promisify(gzip)(JSON.stringify(rows, ['id', 'entry']));
  const [first, last] = [rows[0]!.id, rows.at(-1)!.id];
  await sql.query(`INSERT INTO memory_bundles VALUES ($1, $2, $3, $4, $5, ${FORMAT}, decode($6, 'base64'))`, [
    first,
    kind,
    timeOfId(first),
    timeOfId(last),
    rows.length,
    packed.toString('base64'),
  ]);
  await sql.query(`DELETE FROM memory WHERE key = ANY($1)`, [rows.map(({ key }) => key)]);
  return true;
}

/** Newest first. `before` is a `bundleId`. */
export function listBundles(
  sql: Sql,
  filter: { kind?: EntryKind; since?: number; until?: number; before?: string },
  limit: number,
): Promise<Bundle[]> {
  const where = new Conditions()
    .add(filter.kind, (kind) => `kind = ${kind}`)
    .add(filter.since, (ms) => `to_at >= ${ms}`)
    .add(filter.until, (ms) => `from_at < ${ms}`)
    .add(filter.before, (id) => `id < ${id}`);
  return sql.query<Bundle>(
    `SELECT id AS "bundleId", kind, from_at AS "from", to_at AS "to", count, octet_length(entries) AS bytes
     FROM memory_bundles WHERE ${where} ORDER BY id DESC LIMIT ${where.bind(limit)}`,
    where.parameters,
  );
}

/** Oldest first, exactly as they were recorded. */
export async function readBundle(sql: Sql, bundleId: string): Promise<MemoryEntry[] | undefined> {
  const [row] = await sql.query<{ packed: string }>(
    `SELECT encode(entries, 'base64') AS packed FROM memory_bundles WHERE id = $1 AND format = ${FORMAT}`,
    [bundleId],
  );
  if (!row) return undefined;
  const text = await promisify(gunzip)(Buffer.from(row.packed, 'base64'));
  return (JSON.parse(text.toString()) as EntryRow[]).map(entryOf);
}
