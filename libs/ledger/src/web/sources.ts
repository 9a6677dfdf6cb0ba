import type { Sql } from '#state';
import type { Target } from '#web';
import { NOW_MS } from '../sql.js';
import { addWebPages, IS_START, webPageId, type Standing } from './pages.js';

export interface WebSourceState {
  name: string;
  /** From 1/3 to 5/3, by its ratings. */
  weight: number;
  /** `ratings`, or the name of a key. */
  pausedBy: string | null;
  checkedAt: number | null;
  /** Visits of its entry that have failed in a row. */
  failures: number;
  /** Why its entry, or else a page that it watches, is failing or in the review queue. */
  error: string | null;
  duePages: number;
}

const RECENT_RATINGS = 20;
const RATINGS_TO_PAUSE = 5;
const POOR_RATING = 2;

/** Starts a source afresh if its `config` digest is new. Its documents stay. */
export async function syncWebSource(sql: Sql, config: string, starts: Target[], standing: Standing): Promise<void> {
  const { source, rank } = standing;
  const changed = await sql.query(
    `INSERT INTO web_sources (name, config) VALUES ($1, $2)
     ON CONFLICT (name) DO UPDATE SET config = $2 WHERE web_sources.config <> $2 RETURNING 1`,
    [source, config],
  );
  if (changed.length === 0) return;
  await sql.query(
    `DELETE FROM web_pages WHERE source = $1 AND (role NOT IN ('item', 'found') OR id = ANY(string_to_array($2, ' ')))`,
    [source, starts.map(({ url }) => webPageId(source, url)).join(' ')],
  );
  // The rules may have changed, so no copy counts as current, and what they failed on gets another try.
  await sql.query(
    `UPDATE web_pages SET validators = NULL, rank = $2,
       due_at = CASE WHEN id IN (SELECT id FROM web_reviews) THEN ${NOW_MS} ELSE due_at END WHERE source = $1`,
    [source, rank],
  );
  await addWebPages(sql, starts, standing);
}

/** Each visit of a source's entry is its health check. */
export async function noteWebSourceCheck(sql: Sql, name: string, error: string | undefined): Promise<void> {
  await sql.query(
    `UPDATE web_sources SET checked_at = ${NOW_MS}, error = $2::text,
       failures = CASE WHEN $2::text IS NULL THEN 0 ELSE failures + 1 END WHERE name = $1`,
    [name, error?.replaceAll('\0', '') ?? null],
  );
}

export function listWebSources(sql: Sql, name?: string): Promise<WebSourceState[]> {
  return sql.query<WebSourceState>(
    `SELECT name, weight, paused_by AS "pausedBy", checked_at AS "checkedAt", failures,
       coalesce(error, (
         SELECT coalesce(page.error, page.url || ' is in the review queue as ' || id || '.')
         FROM web_pages page LEFT JOIN web_reviews review USING (id)
         WHERE page.source = name AND ${IS_START} AND (page.error IS NOT NULL OR review.at IS NOT NULL)
         ORDER BY id LIMIT 1)) AS error,
       (SELECT count(*) FROM web_pages WHERE source = name AND due_at <= (SELECT ${NOW_MS})) AS "duePages"
     FROM web_sources WHERE name = coalesce($1, name)`,
    [name ?? null],
  );
}

/** Resuming also forgets the ratings so far, which would otherwise pause it again. */
export async function pauseWebSource(sql: Sql, name: string, by: string | undefined): Promise<void> {
  await sql.query(
    by === undefined
      ? `UPDATE web_sources SET paused_by = $2, weight = 1, resumed_at = ${NOW_MS} WHERE name = $1 AND paused_by IS NOT NULL`
      : `INSERT INTO web_sources (name, config, paused_by) VALUES ($1, '', $2) ON CONFLICT (name) DO UPDATE SET paused_by = $2`,
    [name, by ?? null],
  );
}

/** A document has one rating, from 1 to 5, so a repeated call changes nothing. Needs a transaction. */
export async function rateWebDocument(
  sql: Sql,
  id: string,
  rating: number,
): Promise<{ source: string; weight: number; paused: boolean } | undefined> {
  const [own] = await sql.query<{ name: string }>(
    `SELECT name FROM web_sources WHERE name = (SELECT source FROM web_documents WHERE id = $1) FOR UPDATE`,
    [id],
  );
  if (!own) return undefined;
  await sql.query(`UPDATE web_documents SET rating = $2, rated_at = ${NOW_MS} WHERE id = $1`, [id, rating]);
  // Two imagined ratings of 3 keep the first real ones from swinging the weight.
  const [state] = await sql.query<{ source: string; weight: number; paused: boolean }>(
    `UPDATE web_sources SET weight = round((total + 6.0) / (count + 2) / 3, 3),
       paused_by = coalesce(paused_by, CASE WHEN count >= ${RATINGS_TO_PAUSE} AND total < count * ${POOR_RATING} THEN 'ratings' END)
     FROM (SELECT count(*) AS count, coalesce(sum(rating), 0) AS total FROM (
       SELECT rating FROM web_documents JOIN web_sources ON name = source
       WHERE source = $1 AND rating IS NOT NULL AND rated_at >= resumed_at ORDER BY rated_at DESC LIMIT ${RECENT_RATINGS}) recent) sums
     WHERE name = $1 RETURNING name AS source, weight, paused_by IS NOT NULL AS paused`,
    [own.name],
  );
  return state;
}
