import type { Flow, Snapshot } from '#flows';
import type { Sql } from '#state';
import { UnavailableError } from '#support';
import { CHANGING_COLUMNS, RECORD_COLUMNS, snapshotOf, type RecordRow } from './record-columns.js';
import { NOW_MS, readClock, rowsOf } from './sql.js';

export { readClock };

export interface ParkedFlow extends Snapshot {
  wakeAt: number | undefined;
}

/** Locks in id order, so that two transactions cannot each hold what the other wants. */
export async function lockFlows(sql: Sql, ids: readonly string[], busy: 'wait' | 'skip' = 'wait'): Promise<Snapshot[]> {
  if (ids.length === 0) return [];
  const rows = await sql.query<RecordRow>(
    `SELECT flow, payload FROM flows WHERE id = ANY($1) ORDER BY id FOR UPDATE ${busy === 'skip' ? 'SKIP LOCKED' : ''}`,
    [ids],
    'keep-plan',
  );
  return rows.map(snapshotOf);
}

export async function readFlows(sql: Sql, ids: readonly string[]): Promise<Map<string, Flow>> {
  const rows = await sql.query<{ id: string; flow: string }>(
    `SELECT id, flow FROM flows WHERE id = ANY($1)`,
    [ids],
    'keep-plan',
  );
  return new Map(rows.map(({ id, flow }) => [id, JSON.parse(flow) as Flow]));
}

export async function cancelledAmong(sql: Sql, ids: readonly string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const rows = await sql.query<{ id: string }>(`SELECT id FROM flows WHERE id = ANY($1) AND status = 'cancelled'`, [
    ids,
  ]);
  return new Set(rows.map(({ id }) => id));
}

const WAKE = { wake_at: ['bigint', ({ wakeAt }) => wakeAt] } satisfies Parameters<typeof rowsOf<ParkedFlow>>[0];
const NEW = rowsOf<ParkedFlow>({ ...RECORD_COLUMNS, ...WAKE });
const CHANGED = rowsOf<ParkedFlow>({
  ...Object.fromEntries((['id', ...CHANGING_COLUMNS] as const).map((name) => [name, RECORD_COLUMNS[name]])),
  ...WAKE,
});

export async function insertFlows(sql: Sql, flows: readonly ParkedFlow[]): Promise<void> {
  if (flows.length === 0) return;
  const rows = await sql.query(
    `INSERT INTO flows (${NEW.names}) SELECT ${NEW.names} FROM ${NEW.from} ON CONFLICT DO NOTHING RETURNING 1`,
    NEW.parameters(flows),
    'keep-plan',
  );
  if (rows.length < flows.length)
    throw new UnavailableError('LEDGER_UNAVAILABLE', 'Another router parked a flow first.');
}

export async function updateFlows(sql: Sql, flows: readonly ParkedFlow[]): Promise<void> {
  if (flows.length === 0) return;
  const changes = [...CHANGING_COLUMNS, 'wake_at'].map((name) => `${name} = given.${name}`).join(', ');
  await sql.query(
    `UPDATE flows SET ${changes} FROM ${CHANGED.from} WHERE flows.id = given.id`,
    CHANGED.parameters(flows),
    'keep-plan',
  );
}

export async function deleteFlows(sql: Sql, ids: readonly string[]): Promise<void> {
  if (ids.length > 0) await sql.query(`DELETE FROM flows WHERE id = ANY($1)`, [ids], 'keep-plan');
}

/** Locks the flows whose time has come, earliest first. One router does so at a time, or delayed events could change places. */
export async function lockDueFlows(sql: Sql, limit: number): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM flows WHERE wake_at <= (SELECT ${NOW_MS}) AND (SELECT pg_try_advisory_xact_lock('flows'::regclass::oid::bigint))
     ORDER BY wake_at, id LIMIT $1 FOR UPDATE SKIP LOCKED`,
    [limit],
  );
  return rows.map(({ id }) => id);
}

/** How long until each kind of timed work is next due; null where there is none. One statement, as it is asked often. */
export interface Agenda {
  flows: number | null;
  replays: number | null;
  confirmations: number | null;
  outbox: number | null;
}

export async function readAgenda(sql: Sql): Promise<Agenda> {
  const [agenda] = await sql.query<Agenda>(
    `SELECT (SELECT min(wake_at) FROM flows) - now AS flows,
            (SELECT min(due_at) FROM replays) - now AS replays,
            (SELECT min(expires_at) FROM confirmations WHERE state = 'pending') - now AS confirmations,
            (SELECT min(due_at) FROM outbox) - now AS outbox
     FROM (SELECT ${NOW_MS} AS now) clock`,
    [],
    'keep-plan',
  );
  return agenda!;
}
