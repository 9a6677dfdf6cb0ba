import { Outlook, type Claim } from '#commons';
import type { Subject } from '#flows';
import { digest } from '#json';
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

const COLUMNS = `claim, state, place, passes, token, asked_at AS "askedAt", granted_at AS "grantedAt"`;

async function select(sql: Sql, rest: string, parameters?: unknown[]): Promise<OpenClaim[]> {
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
  shape: ['text', ({ needs }) => digest(JSON.stringify(needs))],
  standing: ['bigint', ({ chain, owner }) => 2 * chain.length + Number(owner)],
  family: ['text', ({ id, awaitedBy }) => [id, ...awaitedBy].join(',')],
  claim: ['text', (claim) => JSON.stringify(claim)],
});

export async function changeClaims(sql: Sql, asked: readonly NewClaim[], endedIds: readonly string[]): Promise<void> {
  if (endedIds.length > 0) await sql.query(`DELETE FROM claims WHERE id = ANY($1)`, [endedIds]);
  if (asked.length === 0) return;
  await sql.query(
    `INSERT INTO claims (${NEW.names}, state, asked_at) SELECT ${NEW.names}, 'asked', ${NOW_MS} FROM ${NEW.from} ORDER BY n`,
    NEW.parameters(asked),
  );
}

/** Of deferred claims for the very same needs, only so many of the earliest and of the strongest are read. */
export const CONTENDERS = 25;

/** Holders, new claims, the deferred ones that could be next, and those that a holder waits for, which could deadlock. */
export function contendingClaims(sql: Sql): Promise<OpenClaim[]> {
  return select(
    sql,
    `claims JOIN (
       SELECT id, row_number() OVER (PARTITION BY state, shape ORDER BY place) AS by_age,
                  row_number() OVER (PARTITION BY state, shape ORDER BY standing DESC, place) AS by_standing
       FROM claims WHERE state <> 'refused'
     ) ranked USING (id) WHERE state <> 'deferred' OR least(by_age, by_standing) <= ${CONTENDERS} OR EXISTS (
       SELECT FROM unnest(string_to_array(family, ',')) member
       WHERE member IN (SELECT split_part(family, ',', 1) FROM claims WHERE state = 'held')
     ) ORDER BY place`,
  );
}

/** Answers which resources are free and which conflicts a plan would meet. One statement, and no lock. */
export async function readOutlook(sql: Sql): Promise<Outlook> {
  return new Outlook(await contendingClaims(sql));
}

const JUDGED = rowsOf<Claim>({
  id: ['text', ({ claimId }) => claimId],
  state: ['text', ({ state }) => state],
  passes: ['bigint', ({ passes }) => passes],
});

/** Stores what arbitration changed, and gives each new holder its token. */
export async function saveJudged(sql: Sql, claims: readonly Claim[]): Promise<void> {
  if (claims.length === 0) return;
  await sql.query(
    `UPDATE claims SET state = given.state, passes = given.passes,
       token = CASE WHEN given.state = 'held' THEN nextval('claim_tokens') END,
       granted_at = CASE WHEN given.state = 'held' THEN ${NOW_MS} END
     FROM ${JUDGED.from} WHERE claims.id = given.id`,
    JUDGED.parameters(claims),
  );
}

/** Those among them that are held or refused. */
export async function decidedClaims(sql: Sql, ids: readonly string[]): Promise<OpenClaim[]> {
  return ids.length === 0 ? [] : select(sql, `claims WHERE id = ANY($1) AND state IN ('held', 'refused')`, [ids]);
}

/** In the order of arrival. */
export function listClaims(
  sql: Sql,
  filter: { state?: string; token?: number; afterPlace?: number },
  limit: number,
): Promise<OpenClaim[]> {
  const where = new Conditions()
    .add(filter.state, (state) => `state = ${state}`)
    .add(filter.token, (token) => `token = ${token}`)
    .add(filter.afterPlace, (place) => `place > ${place}`);
  const page = `ORDER BY place LIMIT ${where.bind(limit)}`;
  return select(sql, `claims WHERE state <> 'refused' AND ${where} ${page}`, where.parameters);
}
