import { digest } from '#json';
import type { Sql } from '#state';
import type { Link, Term } from '#web';
import { DAY_MS } from '../history.js';
import { Conditions, NOW_MS } from '../sql.js';
import { addWebPages } from './pages.js';

export const CANDIDATE_STATUSES = ['pending', 'promoted', 'rejected'] as const;
export type CandidateStatus = (typeof CANDIDATE_STATUSES)[number];

export interface WebCandidate {
  id: string;
  url: string;
  /** The source that first led to it, and under which it is fetched once promoted. */
  seed: string;
  foundOn: string;
  foundAt: number;
  /** As it was first seen. */
  link: Link;
  referrers: string[];
  score: number;
  terms: Term[];
  status: CandidateStatus;
  decidedBy: string | null;
}

export type Scorer = (link: Link, referrers: string[]) => { score: number; terms: Term[]; qualifies: boolean };

/** No key can have this name. */
const BY_THRESHOLD = '(threshold)';
const MAX_REFERRERS = 20;
const COLUMNS = `id, url, seed, found_on AS "foundOn", found_at AS "foundAt", link, referrers, score, terms, status, decided_by AS "decidedBy"`;

type Row = Omit<WebCandidate, 'link' | 'referrers' | 'terms'> & Record<'link' | 'referrers' | 'terms', string>;
const candidateOf = (row: Row): WebCandidate => ({
  ...row,
  link: JSON.parse(row.link) as Link,
  referrers: row.referrers.split(' '),
  terms: JSON.parse(row.terms) as Term[],
});

/** Adds a page's links to the pool, or its vote to those already there, and promotes what qualifies. Needs a transaction. */
export async function poolWebCandidates(
  sql: Sql,
  links: readonly Link[],
  from: { seed: string; url: string; owner: string },
  { scoreOf, maxPerDay }: { scoreOf: Scorer; maxPerDay: number },
): Promise<void> {
  if (links.length === 0) return;
  // One at a time, so that no vote is lost and the cap is exact.
  await sql.query(`SELECT pg_advisory_xact_lock(hashtext(current_schema() || ' web_candidates'))`);
  const ids = links.map(({ url }) => `c${digest(url)}`);
  const rows = await sql.query<Row>(`SELECT ${COLUMNS} FROM web_candidates WHERE id = ANY(string_to_array($1, ' '))`, [
    ids.join(' '),
  ]);
  const known = new Map(rows.map((row) => [row.id, candidateOf(row)]));
  const scored = links.map((found, at) => {
    const { link = found, referrers: earlier = [], status = 'pending' } = known.get(ids[at]!) ?? {};
    const referrers = [...new Set([...earlier, from.owner])].slice(0, MAX_REFERRERS);
    return { id: ids[at]!, link, referrers, status, ...scoreOf(link, referrers) };
  });
  const given = scored.map(({ id, link, referrers, score, terms }) => {
    return {
      id,
      url: link.url,
      link: JSON.stringify(link),
      referrers: referrers.join(' '),
      score,
      terms: JSON.stringify(terms),
    };
  });
  await sql.query(
    `INSERT INTO web_candidates SELECT id, url, $2, $3, ${NOW_MS}, link, referrers, score, terms
     FROM json_to_recordset($1::text::json) AS given(id text, url text, link text, referrers text, score float8, terms text)
     ON CONFLICT (id) DO UPDATE SET referrers = excluded.referrers, score = excluded.score, terms = excluded.terms`,
    [JSON.stringify(given), from.seed, from.url],
  );
  const qualified = scored
    .filter(({ qualifies, status }) => qualifies && status === 'pending')
    .sort((a, b) => b.score - a.score);
  if (qualified.length === 0) return;
  const [today] = await sql.query<{ count: number }>(
    `SELECT count(*) AS count FROM web_candidates WHERE decided_at > (SELECT ${NOW_MS} - ${DAY_MS}) AND decided_by = $1`,
    [BY_THRESHOLD],
  );
  for (const { id } of qualified.slice(0, Math.max(0, maxPerDay - today!.count))) {
    await decideWebCandidate(sql, id, 'promoted', BY_THRESHOLD);
  }
}

/** A promoted candidate is fetched at the lowest priority. A rejected one is no longer fetched. Needs a transaction. */
export async function decideWebCandidate(
  sql: Sql,
  id: string,
  status: Exclude<CandidateStatus, 'pending'>,
  by: string,
): Promise<WebCandidate | undefined> {
  const [row] = await sql.query<Row>(
    `UPDATE web_candidates SET status = $2, decided_by = $3, decided_at = ${NOW_MS} WHERE id = $1 RETURNING ${COLUMNS}`,
    [id, status, by],
  );
  if (!row) return undefined;
  const { url, seed } = row;
  if (status === 'rejected')
    await sql.query(`DELETE FROM web_pages WHERE source = $1 AND role = 'found' AND url = $2`, [seed, url]);
  else await addWebPages(sql, [{ url, role: 'found', depth: 0 }], { source: seed, rank: 0, slackMs: DAY_MS });
  return candidateOf(row);
}

/** Best first. */
export async function listWebCandidates(
  sql: Sql,
  { status, seed, afterId, limit }: { status: CandidateStatus; seed?: string; afterId?: string; limit: number },
): Promise<WebCandidate[]> {
  const where = new Conditions()
    .add(status, (own) => `status = ${own}`)
    .add(seed, (own) => `seed = ${own}`)
    .add(afterId, (id) => `(score, id) < (SELECT score, id FROM web_candidates WHERE id = ${id})`);
  const statement = `SELECT ${COLUMNS} FROM web_candidates WHERE ${where} ORDER BY score DESC, id DESC LIMIT ${where.bind(limit)}`;
  return (await sql.query<Row>(statement, where.parameters)).map(candidateOf);
}
