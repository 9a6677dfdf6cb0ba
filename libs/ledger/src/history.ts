import { firstIdAt, timeOfId } from '#events';
import type { Snapshot } from '#flows';
import type { Database, Sql } from '#state';
import { facetNotes } from './facets.js';
import { HISTORY_ROWS as ROWS, HistoryPage } from './history-page.js';
import { CHANGING_COLUMNS, RECORD_COLUMNS } from './record-columns.js';

export const DAY_MS = 86_400_000;
const NO_PARTITION = '23514';
const UNIQUE_VIOLATION = '23505';
const FACETS = facetNotes(Object.keys(RECORD_COLUMNS).length + 1);
const ADD = `WITH noted AS (${FACETS.statement}) INSERT INTO history (${ROWS.names}) SELECT ${ROWS.names} FROM ${ROWS.from}`;
const ADD_OR_REPLACE = `${ADD}
  ON CONFLICT (id) DO UPDATE SET ${CHANGING_COLUMNS.map((name) => `${name} = excluded.${name}`).join(', ')}
  WHERE excluded.rank > history.rank`;

export class MissingDaysError extends Error {
  constructor(readonly timesMs: number[]) {
    super('History has no partition for a day.');
  }
}

/** Stores ended flows. Repeating it is harmless, and an older copy never replaces a newer one. */
export async function archive(sql: Sql, snapshots: readonly Snapshot[]): Promise<void> {
  if (snapshots.length > 0) await write(sql, ADD_OR_REPLACE, HistoryPage.of(snapshots).distinct());
}

/** The same outside a transaction, where it can first try the cheaper statement that takes every flow for new. */
export async function archivePage(db: Database, page: HistoryPage): Promise<void> {
  try {
    await write(db, ADD, page);
  } catch (error) {
    if ((error as { code?: string }).code !== UNIQUE_VIOLATION) throw error;
    await write(db, ADD_OR_REPLACE, page.distinct());
  }
}

async function write(sql: Sql, statement: string, page: HistoryPage): Promise<void> {
  try {
    await sql.query(statement, [...page.parameters(), ...FACETS.parameters(page)], 'keep-plan');
  } catch (error) {
    if ((error as { code?: string }).code !== NO_PARTITION) throw error;
    throw new MissingDaysError(page.cells('id').map(timeOfId));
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
