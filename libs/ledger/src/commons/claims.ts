import { queuesOf, type Claim, type Queue, type ResourceNeed } from '#commons';
import type { Subject } from '#flows';
import type { Sql } from '#state';
import { Conditions, NOW_MS, rowsOf } from '../sql.js';

/** What a verdict needs of the claim's event, whose flow another router may have locked. */
interface About {
  subject: Subject;
  ancestors: string[];
}

export type NewClaim = Omit<Claim, 'state' | 'place' | 'passes'> & About;

export interface OpenClaim extends Claim, About {
  /** Set once it is held. Each grant has a higher one than every grant before it. */
  token?: number;
  askedAt: number;
  grantedAt?: number;
}

const COLUMNS = `claim, state, place, passes, met, token, asked_at AS "askedAt", granted_at AS "grantedAt"`;

export async function selectClaims(sql: Sql, rest: string, parameters?: unknown[]): Promise<OpenClaim[]> {
  const rows = await sql.query<{ claim: string }>(`SELECT ${COLUMNS} FROM ${rest}`, parameters);
  return rows.map(({ claim, ...columns }) => ({
    ...(JSON.parse(claim) as OpenClaim),
    ...Object.fromEntries(Object.entries(columns).filter(([, value]) => value !== null)),
  }));
}

/** Claims change one transaction at a time, since one claim can join any two resources. */
export async function lockClaims(sql: Sql): Promise<void> {
  await sql.query(`SELECT pg_advisory_xact_lock('claims'::regclass::oid::bigint)`);
}

const NEW = rowsOf<NewClaim>({
  id: ['text', ({ claimId }) => claimId],
  // Each event that waits for it has a queue too, under its own id.
  queues: ['text', ({ needs, id, awaitedBy }) => [...queuesOf(needs).map(({ name }) => name), id, ...awaitedBy].join()],
  standing: ['bigint', ({ chain, owner }) => 2 * chain.length + Number(owner)],
  claim: ['text', (claim) => JSON.stringify(claim)],
});

const QUEUES = rowsOf<Queue>({
  queue: ['text', ({ name }) => name],
  labels: ['text', ({ labels }) => labels.join()],
  depth: ['bigint', ({ depth }) => depth],
});

export async function addClaims(sql: Sql, asked: readonly NewClaim[]): Promise<void> {
  if (asked.length === 0) return;
  await sql.query(
    `WITH added AS (
       INSERT INTO claims (id, claim, state, asked_at) SELECT id, claim, 'asked', ${NOW_MS} FROM ${NEW.from} ORDER BY n
       RETURNING id, place
     ) INSERT INTO claim_queues SELECT added.id, unnest(string_to_array(queues, ',')), 'asked', place, standing
       FROM added JOIN ${NEW.from} ON added.id = given.id`,
    NEW.parameters(asked),
  );
  await sql.query(
    `INSERT INTO claim_labels SELECT queue, unnest(string_to_array(labels, ',')), depth FROM ${QUEUES.from} ON CONFLICT DO NOTHING`,
    QUEUES.parameters(asked.flatMap(({ needs }) => queuesOf(needs))),
  );
}

/** Returns the resources that they held or waited for. */
export async function endClaims(sql: Sql, ids: readonly string[]): Promise<ResourceNeed[]> {
  if (ids.length === 0) return [];
  const rows = await sql.query<{ claim: string }>(
    `WITH dequeued AS (DELETE FROM claim_queues WHERE id = ANY($1)) DELETE FROM claims WHERE id = ANY($1) RETURNING claim`,
    [ids],
  );
  const ended = rows.map(({ claim }) => (JSON.parse(claim) as Claim).needs);
  await sql.query(
    `DELETE FROM claim_labels WHERE queue = ANY(ARRAY(
       SELECT name FROM unnest($1::text[]) name
       WHERE (SELECT place FROM claim_queues WHERE queue = name ORDER BY state, place LIMIT 1) IS NULL
     ))`,
    [ended.flatMap(queuesOf).map(({ name }) => name)],
  );
  return ended.flat();
}

const JUDGED = rowsOf<Claim>({
  id: ['text', ({ claimId }) => claimId],
  state: ['text', ({ state }) => state],
  passes: ['bigint', ({ passes }) => passes],
  met: ['bigint', ({ met }) => met ?? 0],
});

/** Stores what arbitration changed, and gives each new holder its token. */
export async function saveJudged(sql: Sql, claims: readonly Claim[]): Promise<void> {
  if (claims.length === 0) return;
  await sql.query(
    `WITH judged AS (SELECT * FROM ${JUDGED.from}), queued AS (
       UPDATE claim_queues SET state = judged.state FROM judged
       WHERE claim_queues.id = ANY($5) AND claim_queues.id = judged.id AND claim_queues.state <> judged.state
     ) UPDATE claims SET state = judged.state, passes = judged.passes, met = judged.met,
       token = CASE WHEN judged.state = 'held' THEN nextval('claim_tokens') END,
       granted_at = CASE WHEN judged.state = 'held' THEN ${NOW_MS} END
     FROM judged WHERE claims.id = ANY($5) AND claims.id = judged.id`,
    [...JUDGED.parameters(claims), claims.map(({ claimId }) => claimId)],
  );
}

/** Those among them that are held or refused. */
export async function decidedClaims(sql: Sql, ids: readonly string[]): Promise<OpenClaim[]> {
  return ids.length === 0 ? [] : selectClaims(sql, `claims WHERE id = ANY($1) AND state IN ('held', 'refused')`, [ids]);
}

/** In the order of arrival. */
export function listClaims(
  sql: Sql,
  filter: { state?: string; token?: number; afterPlace?: number },
  limit: number,
): Promise<OpenClaim[]> {
  const where = new Conditions()
    .add(filter.state, (state) => `state = ${state}`)
    .add(filter.token, (token) => `state = 'held' AND token = ${token}`)
    .add(filter.afterPlace, (place) => `place > ${place}`);
  const page = `ORDER BY place LIMIT ${where.bind(limit)}`;
  return selectClaims(sql, `claims WHERE state <> 'refused' AND ${where} ${page}`, where.parameters);
}
