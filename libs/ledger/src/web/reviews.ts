import type { Sql } from '#state';
import type { Page, Result, Snapshot } from '#web';
import { NOW_MS } from '../sql.js';
import { webPageId } from './pages.js';

/** A page in which a required field was not found. */
export interface WebReview extends Pick<Page, 'missing' | 'notes' | 'title' | 'fields'> {
  id: string;
  /** Null for an agent's own fetch. */
  source: string | null;
  url: string;
  at: number;
  snapshot?: Snapshot;
}

type Row = Pick<WebReview, 'id' | 'source' | 'url' | 'at'> & { findings: string; snapshot?: string };

const reviewOf = ({ findings, snapshot, ...row }: Row): WebReview => ({
  ...row,
  ...(JSON.parse(findings) as Pick<WebReview, 'missing' | 'notes' | 'title' | 'fields'>),
  snapshot: snapshot === undefined ? undefined : (JSON.parse(snapshot) as Snapshot),
});

/** A page has one review, which a later failure brings up to date. */
export async function openWebReview(
  sql: Sql,
  source: string | undefined,
  url: string,
  { page: { missing, notes, title, fields }, snapshot }: Result,
): Promise<{ id: string; isNew: boolean }> {
  const [row] = await sql.query<{ id: string; isNew: boolean }>(
    `INSERT INTO web_reviews VALUES ($1, $2, $3, ${NOW_MS}, $4, $5)
     ON CONFLICT (id) DO UPDATE SET at = excluded.at, findings = $4, snapshot = $5 RETURNING id, xmax = 0 AS "isNew"`,
    [
      webPageId(source ?? '', url),
      source ?? null,
      url,
      JSON.stringify({ missing, notes, title, fields }),
      JSON.stringify(snapshot),
    ],
  );
  return row!;
}

export async function closeWebReview(sql: Sql, id: string): Promise<boolean> {
  return (await sql.query(`DELETE FROM web_reviews WHERE id = $1 RETURNING 1`, [id])).length > 0;
}

export async function listWebReviews(sql: Sql, afterId: string | undefined, limit: number): Promise<WebReview[]> {
  const statement = `SELECT id, source, url, at, findings FROM web_reviews WHERE id > $1 ORDER BY id LIMIT $2`;
  return (await sql.query<Row>(statement, [afterId ?? '', limit])).map(reviewOf);
}

export async function findWebReview(sql: Sql, id: string): Promise<WebReview | undefined> {
  return (await sql.query<Row>(`SELECT * FROM web_reviews WHERE id = $1`, [id])).map(reviewOf)[0];
}
