import type { IdMaker } from '#events';
import { indexKey, platformEvent, toAll, toLedger, type Outgoing, type Subject } from '#flows';
import { RawJson, type JsonText } from '#json';
import type { Sql } from '#state';
import { audit } from './audit.js';
import { Conditions, NOW_MS } from './sql.js';

export const CONFIRMATION_STATES = ['pending', 'approved', 'rejected', 'expired', 'withdrawn'] as const;
export type ConfirmationState = (typeof CONFIRMATION_STATES)[number];

export interface ConfirmationRequest {
  subject: Subject;
  agent: string;
  toolId: string;
  detached: boolean;
}

export interface Confirmation extends ConfirmationRequest {
  id: string;
  state: ConfirmationState;
  args: JsonText;
  requestedAt: number;
  expiresAt: number;
  decidedAt: number | null;
  decidedBy: string | null;
  reason: string | null;
  /** A detached call's ToolResult, once the platform has made it. */
  result: JsonText | null;
}

const COLUMNS = `id, state, request, args, requested_at AS "requestedAt", expires_at AS "expiresAt",
  decided_at AS "decidedAt", decided_by AS "decidedBy", reason, result`;

async function query<Extra = unknown>(
  sql: Sql,
  statement: string,
  parameters: unknown[],
): Promise<(Confirmation & Extra)[]> {
  const rows = await sql.query<Confirmation & Extra & { request: string }>(statement, parameters);
  return rows.map((row) => ({
    ...row,
    ...(JSON.parse(row.request) as ConfirmationRequest),
    reason: row.reason && (JSON.parse(row.reason) as string),
  }));
}

/** What users see of it, in the API and in platform events. */
export function confirmationView(confirmation: Confirmation): Record<string, unknown> {
  const { id, subject, agent, toolId, args, state, detached, requestedAt, expiresAt, result } = confirmation;
  return {
    id,
    eventId: subject.eventId,
    correlationId: subject.correlationId,
    agent,
    toolId,
    args: new RawJson(args),
    status: state,
    detached,
    requestedAt,
    expiresAt,
    decidedAt: confirmation.decidedAt ?? undefined,
    decidedBy: confirmation.decidedBy ?? undefined,
    reason: confirmation.reason ?? undefined,
    result: result === null ? undefined : new RawJson(result),
  };
}

/** Where a change puts the messages that must commit with it. */
export interface Announcer {
  sql: Sql;
  messages: Outgoing[];
  ids: IdMaker;
}

function announce(
  { messages, ids }: Announcer,
  eventType: string,
  confirmation: Confirmation,
  occasion = confirmation.id,
): void {
  const event = { eventType, occasion, payload: confirmationView(confirmation) };
  messages.push(...platformEvent(ids.next(), confirmation.subject, event));
}

export async function findConfirmation(sql: Sql, id: string): Promise<Confirmation | undefined> {
  return (await query(sql, `SELECT ${COLUMNS} FROM confirmations WHERE id = $1`, [indexKey(id)]))[0];
}

/** Asks once per id. `call` is the message that the platform sends on approval of a detached request. */
export async function requestConfirmation(
  to: Announcer,
  {
    id,
    args,
    ttlMs,
    call,
    ...request
  }: ConfirmationRequest & { id: string; args: JsonText; ttlMs: number; call?: string },
): Promise<Confirmation> {
  const { correlationId } = request.subject;
  const [created] = await query(
    to.sql,
    `INSERT INTO confirmations (id, event_id, correlation_id, state, requested_at, expires_at, request, args, call)
     VALUES ($1, $2, $3, 'pending', ${NOW_MS}, ${NOW_MS} + $4, $5, $6, $7) ON CONFLICT DO NOTHING RETURNING ${COLUMNS}`,
    [
      id,
      request.subject.id,
      correlationId === undefined ? null : indexKey(correlationId),
      ttlMs,
      JSON.stringify(request),
      args,
      call ?? null,
    ],
  );
  if (created) announce(to, 'CONFIRMATION_REQUESTED', created);
  return created ?? (await findConfirmation(to.sql, id))!;
}

/** One statement moves a request out of `pending`, so of any number of racing decisions exactly one takes effect. */
async function decide(
  to: Announcer,
  { state, by, reason }: { state: ConfirmationState; by: string; reason?: string },
  condition: string,
  value: unknown,
): Promise<Confirmation[]> {
  const decided = await query(
    to.sql,
    `UPDATE confirmations SET state = $2, decided_by = $3, reason = $4, decided_at = ${NOW_MS},
       call_due_at = CASE WHEN $2 = 'approved' AND call IS NOT NULL THEN 0 END
     WHERE state = 'pending' AND ${condition} RETURNING ${COLUMNS}`,
    [value, state, by, reason === undefined ? null : JSON.stringify(reason)],
  );
  for (const confirmation of decided) {
    const { id, subject, toolId, detached } = confirmation;
    await audit(to.sql, {
      actor: by,
      action: `confirmation.${state}`,
      target: id,
      detail: { eventId: subject.eventId, toolId, reason },
    });
    announce(to, 'CONFIRMATION_DECIDED', confirmation);
    to.messages.push(
      detached
        ? toAll({ kind: 'changed', what: 'confirmations' })
        : toLedger({ id: subject.id, input: { kind: 'tick' } }),
    );
  }
  return decided;
}

export async function decideConfirmation(
  to: Announcer,
  id: string,
  decision: { state: 'approved' | 'rejected'; by: string; reason?: string },
): Promise<Confirmation | undefined> {
  return (await decide(to, decision, `id = $1 AND expires_at > ${NOW_MS}`, indexKey(id)))[0];
}

export async function expireConfirmations(to: Announcer): Promise<void> {
  const due = `id IN (SELECT id FROM confirmations WHERE state = 'pending' AND expires_at <= (SELECT ${NOW_MS}) LIMIT $1 FOR UPDATE SKIP LOCKED)`;
  await decide(to, { state: 'expired', by: 'platform' }, due, 200);
}

/** Nobody should be asked about an event that has ended. Detached requests outlive theirs, unless it was cancelled. */
export async function withdrawConfirmations(
  to: Announcer,
  ids: readonly string[],
  detachedToo: boolean,
): Promise<void> {
  if (ids.length === 0) return;
  await decide(
    to,
    { state: 'withdrawn', by: 'platform' },
    `event_id = ANY($1) AND (${detachedToo} OR call IS NULL)`,
    ids,
  );
}

export async function decidedAmong(sql: Sql, ids: readonly string[]): Promise<Set<string>> {
  if (ids.length === 0) return new Set();
  const rows = await sql.query<{ id: string }>(
    `SELECT id FROM confirmations WHERE id = ANY($1) AND state <> 'pending'`,
    [ids],
  );
  return new Set(rows.map(({ id }) => id));
}

/** Oldest first. */
export function listConfirmations(
  sql: Sql,
  {
    state,
    correlationId,
    afterId,
    limit,
  }: { state?: ConfirmationState; correlationId?: string; afterId?: string; limit: number },
): Promise<Confirmation[]> {
  const where = new Conditions()
    .add(state, (value) => `state = ${value}`)
    .add(correlationId && indexKey(correlationId), (value) => `correlation_id = ${value}`)
    .add(
      afterId && indexKey(afterId),
      (id) => `(requested_at, id) > (SELECT requested_at, id FROM confirmations WHERE id = ${id})`,
    );
  return query(
    sql,
    `SELECT ${COLUMNS} FROM confirmations WHERE ${where} ORDER BY requested_at, id LIMIT ${where.bind(limit)}`,
    where.parameters,
  );
}

export interface DetachedCall extends Confirmation {
  call: string;
  /** Its event was cancelled after the approval. */
  cancelled: boolean;
}

const CANCELLED = `EXISTS (SELECT FROM flows WHERE flows.id = confirmations.event_id AND flows.status = 'cancelled') AS cancelled`;

/** Approved detached calls that are due, each kept from other proxies for `leaseMs`. */
export function takeDetachedCalls(sql: Sql, leaseMs: number, limit: number): Promise<DetachedCall[]> {
  return query<DetachedCall>(
    sql,
    `UPDATE confirmations SET call_due_at = ${NOW_MS} + $1 WHERE id IN (
       SELECT id FROM confirmations WHERE call_due_at <= (SELECT ${NOW_MS}) ORDER BY call_due_at LIMIT $2 FOR UPDATE SKIP LOCKED
     ) RETURNING ${COLUMNS}, call, ${CANCELLED}`,
    [leaseMs, limit],
  );
}

/** Renews a lease, or sets the time of the next attempt. Undefined if the call has its result. */
export async function postponeDetachedCall(
  sql: Sql,
  id: string,
  ms: number,
): Promise<Pick<DetachedCall, 'cancelled'> | undefined> {
  const [row] = await sql.query<{ cancelled: boolean }>(
    `UPDATE confirmations SET call_due_at = ${NOW_MS} + $2 WHERE id = $1 AND result IS NULL RETURNING ${CANCELLED}`,
    [id, Math.ceil(ms)],
  );
  return row;
}

/** False if it has a result already. */
export async function finishDetachedCall(to: Announcer, id: string, result: JsonText): Promise<boolean> {
  const [finished] = await query(
    to.sql,
    `UPDATE confirmations SET result = $2, call_due_at = NULL WHERE id = $1 AND result IS NULL RETURNING ${COLUMNS}`,
    [id, result],
  );
  // A call that was reopened finishes twice, and the second event is no duplicate.
  if (finished) announce(to, 'CONFIRMATION_EXECUTED', finished, to.ids.next());
  return finished !== undefined;
}

/** Makes these events' detached calls of unknown outcome due again. The journal decides whether they are sent. */
export async function reopenDetachedCalls(sql: Sql, ids: readonly string[]): Promise<number> {
  const reopened = await sql.query(
    `UPDATE confirmations SET result = NULL, call_due_at = 0
     WHERE event_id = ANY($1) AND result LIKE '{"success":false,%"code":"OUTCOME_UNKNOWN"%' RETURNING 1`,
    [ids],
  );
  return reopened.length;
}
