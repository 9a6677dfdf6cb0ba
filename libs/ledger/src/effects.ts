import type { Charge } from '#budgets';
import { WAIVED, type Effect, type EffectState, type Intent } from '#idempotency';
import type { JsonText } from '#json';
import type { Sql } from '#state';
import { OWNER_COLUMNS } from './owners.js';
import { lockNames, NOW_MS, rowsOf } from './sql.js';

export interface NewEffect extends Intent {
  leaseMs: number;
  /** The quota that it holds, to be given back if it certainly fails. */
  charges?: Charge[];
}

export interface StoredEffect extends Effect {
  charges: string | null;
}

const EFFECT_COLUMNS = {
  scope: ['text', ({ scope }) => scope],
  key: ['text', ({ key }) => key],
  event_id: ['text', ({ eventId }) => eventId],
  run_key: ['text', ({ runKey }) => runKey],
  tool_id: ['text', ({ toolId }) => toolId],
  execution: ['text', ({ execution }) => execution],
  sender: ['text', ({ sender }) => sender],
  lease_ms: ['bigint', ({ leaseMs }) => leaseMs],
  charges: ['text', ({ charges }) => charges && JSON.stringify(charges)],
} satisfies Parameters<typeof rowsOf<NewEffect>>[0];

const EFFECTS = rowsOf<NewEffect>(EFFECT_COLUMNS);
const WITH_OWNERS = rowsOf<NewEffect>({
  ...EFFECT_COLUMNS,
  ...Object.fromEntries(
    Object.entries(OWNER_COLUMNS).map(([name, [type, cell]]) => [
      name,
      [type, ({ ownership }: NewEffect) => cell(ownership)],
    ]),
  ),
});
const INSERT = `INSERT INTO effects SELECT scope, key, event_id, run_key, tool_id, execution, sender, 'sending', (SELECT ${NOW_MS}) + lease_ms, charges`;
const SELECT = `SELECT scope, key, event_id AS "eventId", run_key AS "runKey", tool_id AS "toolId", execution, sender, state,
  lease_ends_at AS "leaseEndsAt", charges`;

/**
 * The common case in one statement: the first write under a business key, by an event that is not parked. A new owner
 * row proves that there is no earlier write to judge it against. Returns the senders that won; the rest need the full
 * check. The intents' business keys must differ.
 */
export async function beginFirstWrites(sql: Sql, intents: readonly NewEffect[]): Promise<Set<string>> {
  if (intents.length === 0) return new Set();
  const rows = await sql.query<{ senders: string | null }>(
    `WITH intents AS (
       SELECT * FROM ${WITH_OWNERS.from} WHERE NOT EXISTS (SELECT FROM flows WHERE flows.id = given.event_id OFFSET 0)
     ), owned AS (
       INSERT INTO owners SELECT owner_key, owner_id, owner_event_id, window_from, window_ms FROM intents ORDER BY owner_key
       ON CONFLICT DO NOTHING RETURNING key AS owner_key
     ), begun AS (
       ${INSERT} FROM intents WHERE owner_key IN (SELECT owner_key FROM owned) ON CONFLICT DO NOTHING RETURNING sender
     ) SELECT string_agg(sender, ' ') AS senders FROM begun`,
    WITH_OWNERS.parameters(intents),
    'keep-plan',
  );
  return new Set(rows[0]!.senders?.split(' '));
}

export async function beginWrites(sql: Sql, intents: readonly NewEffect[]): Promise<void> {
  if (intents.length === 0) return;
  const changed = ['event_id', 'run_key', 'execution', 'sender', 'state', 'lease_ends_at', 'charges'];
  await sql.query(
    `${INSERT} FROM ${EFFECTS.from}
     ON CONFLICT (scope, key) DO UPDATE SET ${changed.map((name) => `${name} = excluded.${name}`).join(', ')}`,
    EFFECTS.parameters(intents),
    'keep-plan',
  );
}

/** Writes that span events are not covered by one business key's lock. */
export function lockScopes(sql: Sql, scopes: readonly string[]): Promise<void> {
  return lockNames(sql, 'effects', scopes);
}

/** The writes in these scopes, with the results of those whose key is named. */
export function readEffects(sql: Sql, scopes: readonly string[], keys: readonly string[]): Promise<StoredEffect[]> {
  return sql.query<StoredEffect>(
    `${SELECT}, CASE WHEN key = ANY($2) THEN result END AS result FROM effects WHERE scope = ANY($1)`,
    [scopes, keys],
    'keep-plan',
  );
}

export interface Settlement extends Pick<Effect, 'scope' | 'key' | 'sender'> {
  state: EffectState;
  result?: JsonText;
}

const SETTLEMENTS = rowsOf<Settlement>({
  scope: ['text', ({ scope }) => scope],
  key: ['text', ({ key }) => key],
  sender: ['text', ({ sender }) => sender],
  state: ['text', ({ state }) => state],
  result: ['text', ({ result }) => result],
});

/**
 * Records how sendings ended, and gives back the quota of those that certainly failed. Success is recorded whoever
 * reports it; anything else only for the latest sending, and once.
 */
export async function settleWrites(sql: Sql, settlements: readonly Settlement[]): Promise<void> {
  const settle = `
    UPDATE effects SET state = given.state, result = given.result, lease_ends_at = least(lease_ends_at, (SELECT ${NOW_MS}))
    FROM ${SETTLEMENTS.from}
    WHERE effects.scope = given.scope AND effects.key = given.key AND effects.state <> 'done'
      AND (given.state = 'done' OR (effects.sender = given.sender AND effects.state IN ('sending', 'unknown')))`;
  const refund = `
    WITH settled AS (${settle} RETURNING effects.state, effects.charges)
    UPDATE counters SET used = used - refund.amount FROM (
      SELECT charge->>'counter' AS name, sum((charge->>'amount')::bigint) AS amount
      FROM settled, json_array_elements(charges::json) charge WHERE state = 'failed' GROUP BY 1
    ) refund WHERE counters.name = refund.name`;
  await sql.query(
    settlements.some(({ state }) => state === 'failed') ? refund : settle,
    SETTLEMENTS.parameters(settlements),
    'keep-plan',
  );
}

/**
 * A person's word on the writes of unknown outcome that these events sent or, through a `keyTemplate`, ran into. For
 * events in `diverged`, sending again also lifts the demand that the earlier, successful writes be repeated.
 * Returns how many writes it settled.
 */
export async function resolveWrites(
  sql: Sql,
  { ids, diverged }: { ids: readonly string[]; diverged: readonly string[] },
  resolution: { happened: boolean; result?: JsonText },
): Promise<number> {
  const settled = await sql.query(
    `UPDATE effects SET state = $2, result = $3
     WHERE scope = ANY($1::text[] || ARRAY(SELECT value FROM memos WHERE event_id = ANY($1) AND kind = 'link'))
       AND (state = 'unknown' OR (state = 'sending' AND lease_ends_at <= (SELECT ${NOW_MS}))) RETURNING 1`,
    [ids, resolution.happened ? 'done' : 'cleared', resolution.happened ? (resolution.result ?? 'null') : null],
  );
  if (!resolution.happened)
    await sql.query(`UPDATE effects SET execution = $2 WHERE scope = ANY($1)`, [diverged, WAIVED]);
  return settled.length;
}

/** The scopes other than their own in which these events wrote. */
export async function linkedScopes(sql: Sql, ids: readonly string[]): Promise<string[]> {
  const rows = await sql.query<{ value: string }>(
    `SELECT value FROM memos WHERE event_id = ANY($1) AND kind = 'link'`,
    [ids],
  );
  return rows.map(({ value }) => value);
}
