import type { Sql } from '#state';
import { MESSAGE_COUNTS, type MessageCounts, type Negotiation } from '#team';
import { Conditions, rowsOf } from '../sql.js';

interface OfferRef {
  id: string;
  run: number;
  offer: number;
}

export type NewNegotiation = Negotiation & OfferRef;
export type AwardEnding = OfferRef & NonNullable<Negotiation['outcome']>;

const OFFER = {
  event_id: ['text', ({ id }) => id],
  run: ['bigint', ({ run }) => run],
  offer: ['bigint', ({ offer }) => offer],
} satisfies Parameters<typeof rowsOf<OfferRef>>[0];
const NEW = rowsOf<NewNegotiation>({
  ...OFFER,
  capability: ['text', ({ capabilities }) => capabilities[0]],
  agent: ['text', ({ award }) => award?.agent],
  negotiation: ['text', ({ id: _id, ...negotiation }) => JSON.stringify(negotiation)],
});
const ENDED = rowsOf<AwardEnding>({
  ...OFFER,
  status: ['text', ({ status }) => status],
  run_ms: ['bigint', ({ runMs }) => runMs],
});

export async function saveNegotiations(
  sql: Sql,
  decided: readonly NewNegotiation[],
  ended: readonly AwardEnding[],
): Promise<void> {
  if (decided.length > 0) {
    await sql.query(
      `INSERT INTO negotiations (${NEW.names}) SELECT ${NEW.names} FROM ${NEW.from} ORDER BY n ON CONFLICT DO NOTHING`,
      NEW.parameters(decided),
    );
  }
  if (ended.length > 0) {
    await sql.query(
      `UPDATE negotiations own SET status = given.status, run_ms = given.run_ms FROM ${ENDED.from}
       WHERE (own.event_id, own.run, own.offer) = (given.event_id, given.run, given.offer)`,
      ENDED.parameters(ended),
    );
  }
}

export interface NegotiationFilter {
  /** The flow's id. */
  id?: string;
  /** The first that the task needs. */
  capability?: string;
  /** The winner. */
  agent?: string;
  fromId?: string;
  beforeSeq?: number;
}

/** Newest first. */
export async function listNegotiations(
  sql: Sql,
  filter: NegotiationFilter,
  limit: number,
): Promise<{ seq: number; negotiation: Negotiation }[]> {
  const where = new Conditions()
    .add(filter.id, (id) => `event_id = ${id}`)
    .add(filter.fromId, (id) => `event_id >= ${id}`)
    .add(filter.capability, (capability) => `capability = ${capability}`)
    .add(filter.agent, (agent) => `agent = ${agent}`)
    .add(filter.beforeSeq, (seq) => `seq < ${seq}`);
  const rows = await sql.query<{ seq: number; negotiation: string; status: string | null; runMs: number }>(
    `SELECT seq, negotiation, status, run_ms AS "runMs" FROM negotiations WHERE ${where} ORDER BY seq DESC LIMIT ${where.bind(limit)}`,
    where.parameters,
  );
  return rows.map(({ seq, negotiation, status, runMs }) => ({
    seq,
    negotiation: { ...(JSON.parse(negotiation) as Negotiation), outcome: status ? { status, runMs } : undefined },
  }));
}

/** False if the award has been rated before. */
export async function markRated(sql: Sql, { id, run, offer }: OfferRef): Promise<boolean> {
  const rows = await sql.query(
    `UPDATE negotiations SET rated = true WHERE (event_id, run, offer) = ($1, $2, $3) AND rated IS NULL RETURNING 1`,
    [id, run, offer],
  );
  return rows.length > 0;
}

export async function addMessageCounts(sql: Sql, capability: string, counts: MessageCounts): Promise<void> {
  await sql.query(
    `INSERT INTO message_counts SELECT $1, * FROM unnest($2::text[], $3::bigint[])
     ON CONFLICT (capability, name) DO UPDATE SET value = message_counts.value + excluded.value`,
    [capability, MESSAGE_COUNTS, MESSAGE_COUNTS.map((name) => counts[name])],
  );
}

/** Since the install began. */
export async function readMessageCounts(sql: Sql, capability?: string): Promise<MessageCounts> {
  const where = new Conditions().add(capability, (name) => `capability = ${name}`);
  const rows = await sql.query<{ name: string; value: number }>(
    `SELECT name, sum(value)::bigint AS value FROM message_counts WHERE ${where} GROUP BY name`,
    where.parameters,
  );
  const counts = MESSAGE_COUNTS.map((name) => [name, rows.find((row) => row.name === name)?.value ?? 0]);
  return Object.fromEntries(counts) as MessageCounts;
}
