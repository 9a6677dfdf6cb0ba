import { blocks, type Ownership } from '#idempotency';
import type { Sql } from '#state';
import { rowsOf } from './sql.js';

export const OWNER_COLUMNS = {
  owner_key: ['text', ({ key }) => key],
  owner_id: ['text', ({ id }) => id],
  owner_event_id: ['text', ({ id, eventId }) => (eventId === id ? undefined : JSON.stringify(eventId))],
  window_from: ['bigint', ({ windowFrom }) => windowFrom],
  window_ms: ['bigint', ({ windowMs }) => windowMs],
} satisfies Parameters<typeof rowsOf<Ownership>>[0];

const OWNERS = rowsOf<Ownership>(OWNER_COLUMNS);
const INSERT = `INSERT INTO owners SELECT ${OWNERS.names} FROM ${OWNERS.from} ORDER BY owner_key`;

export type Owner = Ownership & { unfinished: boolean };

/** Locks each key's row, taking it if there is none. The lock serialises every write under that business key. */
export async function lockOwners(sql: Sql, wanted: readonly Ownership[]): Promise<Map<string, Owner>> {
  const firstPerKey = [...new Map(wanted.toReversed().map((ownership) => [ownership.key, ownership])).values()];
  const rows = await sql.query<Omit<Owner, 'eventId'> & { eventId: string | null }>(
    `${INSERT} ON CONFLICT (key) DO UPDATE SET window_ms = owners.window_ms
     RETURNING key, id, event_id AS "eventId", window_from AS "windowFrom", window_ms AS "windowMs",
       EXISTS (SELECT FROM flows WHERE flows.id = owners.id AND status IN ('running', 'waiting', 'manual')) AS unfinished`,
    OWNERS.parameters(firstPerKey),
    'keep-plan',
  );
  return new Map(
    rows.map((row) => [row.key, { ...row, eventId: row.eventId ? (JSON.parse(row.eventId) as string) : row.id }]),
  );
}

export async function replaceOwners(sql: Sql, owners: readonly Ownership[]): Promise<void> {
  if (owners.length === 0) return;
  await sql.query(
    `${INSERT} ON CONFLICT (key) DO UPDATE SET id = excluded.id, event_id = excluded.event_id,
       window_from = excluded.window_from, window_ms = excluded.window_ms`,
    OWNERS.parameters(owners),
  );
}

/** Who holds the key once this transaction commits: the claimant, unless another's window still lasts. */
export async function claimOwner(sql: Sql, mine: Ownership): Promise<Ownership> {
  const { unfinished, ...owner } = (await lockOwners(sql, [mine])).get(mine.key)!;
  if (owner.id === mine.id || blocks({ ...owner, unfinished }, mine)) return owner;
  await replaceOwners(sql, [mine]);
  return mine;
}
