import { LRUCache } from 'lru-cache';
import { firstIdAt, timeOfId } from '#events';
import { rankOf, type Snapshot } from '#flows';
import type { Database, Sql } from '#state';
import { COPY_HEAD, COPY_TAIL } from './copy-rows.js';
import { facetNotes, facetsOf, type Facet } from './facets.js';
import type { HistoryPage } from './history-page.js';
import { CHANGING_COLUMNS, RECORD_ROWS as ROWS } from './record-columns.js';
import { parametersOf } from './sql.js';

export const DAY_MS = 86_400_000;
const NO_PARTITION = '23514';
const UNIQUE_VIOLATION = '23505';
const NOTE = facetNotes(1);
const NOTE_TOO = facetNotes(ROWS.types.length + 1);
const COPY = `COPY history (${ROWS.names}) FROM STDIN (FORMAT binary)`;
const ADD_OR_REPLACE = `WITH noted AS (${NOTE_TOO.statement})
  INSERT INTO history (${ROWS.names}) SELECT ${ROWS.names} FROM ${ROWS.from}
  ON CONFLICT (id) DO UPDATE SET ${CHANGING_COLUMNS.map((name) => `${name} = excluded.${name}`).join(', ')}
  WHERE excluded.rank > history.rank`;

export class MissingDaysError extends Error {
  constructor(readonly timesMs: number[]) {
    super('History has no partition for a day.');
  }
}

const codeOf = (error: unknown): string | undefined => (error as { code?: string }).code;
const withMissingDays = (error: unknown, ids: readonly string[]): unknown =>
  codeOf(error) === NO_PARTITION ? new MissingDaysError(ids.map(timeOfId)) : error;

/** Stores ended flows. Repeating it is harmless, and an older copy never replaces a newer one. */
export async function archive(sql: Sql, snapshots: readonly Snapshot[]): Promise<void> {
  // One statement cannot change a row twice.
  const furthest = new Map<string, Snapshot>();
  for (const snapshot of snapshots) {
    const other = furthest.get(snapshot.flow.id);
    if (!other || rankOf(other.flow) <= rankOf(snapshot.flow)) furthest.set(snapshot.flow.id, snapshot);
  }
  if (furthest.size === 0) return;
  const columns = ROWS.cells([...furthest.values()]);
  await sql
    .query(ADD_OR_REPLACE, [...parametersOf(columns), ...NOTE_TOO.parameters(facetsOf(columns))], 'keep-plan')
    .catch((error: unknown) => Promise.reject(withMissingDays(error, [...furthest.keys()])));
}

/** The same outside a transaction, where it can first try COPY, which takes every flow for new. */
export class PageWriter {
  /** Briefly, since a ledger that is restored from a backup no longer has them. */
  private readonly noted = new LRUCache<Facet, true>({ max: 20_000, ttl: 3000, ttlResolution: 100 });

  constructor(private readonly db: Database) {}

  async write(page: HistoryPage): Promise<void> {
    // Facets go first: one without a record costs a search a look, and a record without one would not be found.
    const facets = [...new Set(page.facets)].filter((facet) => !this.noted.has(facet));
    if (facets.length > 0) await this.db.query(NOTE.statement, NOTE.parameters(facets), 'keep-plan');
    for (const facet of facets) this.noted.set(facet, true);
    try {
      await this.db.copy(COPY, [COPY_HEAD, ...page.parts, COPY_TAIL]);
    } catch (error) {
      if (codeOf(error) !== UNIQUE_VIOLATION) throw withMissingDays(error, page.ids);
      await archive(this.db, page.snapshots());
    }
  }
}

export async function archivedRanks(sql: Sql, ids: readonly string[]): Promise<Map<string, number>> {
  if (ids.length === 0) return new Map();
  const rows = await sql.query<{ id: string; rank: number }>(`SELECT id, rank FROM history WHERE id = ANY($1)`, [ids]);
  return new Map(rows.map(({ id, rank }) => [id, rank]));
}

const tableOfDay = (day: number): string =>
  `history_${new Date(day * DAY_MS).toISOString().slice(0, 10).replaceAll('-', '')}`;

async function existingDays(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ name: string }>(
    `SELECT relname::text AS name FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = 'history'::regclass`,
  );
  return rows.map(({ name }) => name);
}

/** One at a time across routers, and never queueing for long ahead of the archive's own writes. */
function changeDays(db: Database, change: (sql: Sql, existing: string[]) => Promise<void>): Promise<void> {
  return db.transaction(async (sql) => {
    await sql.query(`SELECT pg_advisory_xact_lock('history'::regclass::oid::bigint)`);
    await sql.query(`SET LOCAL lock_timeout = '1s'`);
    await change(sql, await existingDays(sql));
  });
}

export function createDays(db: Database, timesMs: readonly number[]): Promise<void> {
  return changeDays(db, async (sql, existing) => {
    for (const day of new Set(timesMs.map((ms) => Math.floor(ms / DAY_MS)))) {
      if (existing.includes(tableOfDay(day))) continue;
      const [from, to] = [day, day + 1].map((edge) => firstIdAt(edge * DAY_MS));
      await sql.query(`CREATE TABLE ${tableOfDay(day)} PARTITION OF history FOR VALUES FROM ('${from}') TO ('${to}')`);
    }
  });
}

/** Drops every day that ended before `ms`. */
export function dropDaysBefore(db: Database, ms: number): Promise<void> {
  const firstKept = tableOfDay(Math.floor(ms / DAY_MS));
  return changeDays(db, async (sql, existing) => {
    for (const table of existing) if (table < firstKept) await sql.query(`DROP TABLE ${table}`);
  });
}
