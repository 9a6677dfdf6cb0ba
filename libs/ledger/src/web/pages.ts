import { digest } from '#json';
import type { Sql } from '#state';
import type { Target, Validators } from '#web';
import { NOW_MS, rowsOf } from '../sql.js';

/** Where pages stand in their site's queue. */
export interface Standing {
  source: string;
  /** Twice the source's priority, from 0 for low, plus 1 while somebody waits for it. */
  rank: number;
  /** Among equal ranks, the page whose due time plus this is earliest goes first. */
  slackMs: number;
  correlationId?: string | null;
}

export interface DuePage extends Target, Omit<Standing, 'slackMs'> {
  id: string;
  site: string;
  dueAt: number;
  attempts: number;
  weight: number;
  validators: string | null;
  /** When its hold on the site ends. */
  lease: number;
}

/** A digest may start with a hyphen, which a command line would take for an option. */
export const webPageId = (source: string, url: string): string => `p${digest(source, url)}`;

const TARGETS = rowsOf<Target & { id: string; site: string }>(
  {
    id: ['text', ({ id }) => id],
    url: ['text', ({ url }) => url],
    site: ['text', ({ site }) => site],
    role: ['text', ({ role }) => role],
    depth: ['bigint', ({ depth }) => depth],
    listed_at: ['text', ({ listedAt }) => listedAt],
  },
  5,
);

/** Makes new pages due at once, and known ones only if their list dates them later than before. */
export async function addWebPages(sql: Sql, targets: readonly Target[], standing: Standing): Promise<void> {
  if (targets.length === 0) return;
  const { source, rank, slackMs, correlationId = null } = standing;
  const rows = targets.map((target) => ({
    ...target,
    id: webPageId(source, target.url),
    site: new URL(target.url).host,
  }));
  await sql.query(
    `INSERT INTO web_sites (site) SELECT DISTINCT site FROM unnest(string_to_array($1, ' ')) site
     WHERE NOT EXISTS (SELECT FROM web_sites known WHERE known.site = site.site) ORDER BY 1 ON CONFLICT DO NOTHING`,
    [rows.map(({ site }) => site).join(' ')],
  );
  await sql.query(
    `INSERT INTO web_pages (${TARGETS.names}, source, rank, due_at, wanted_by, correlation_id)
     SELECT ${TARGETS.names}, $1, $2, now, now + $3 + n, $4 FROM ${TARGETS.from}, (SELECT ${NOW_MS} AS now) clock ORDER BY id
     ON CONFLICT (id) DO UPDATE SET listed_at = excluded.listed_at, rank = excluded.rank, due_at = excluded.due_at,
       wanted_by = excluded.wanted_by, correlation_id = excluded.correlation_id
     WHERE excluded.listed_at > coalesce(web_pages.listed_at, '')`,
    [source, rank, slackMs, correlationId, ...TARGETS.parameters(rows)],
  );
}

/**
 * The most pressing due page of each of up to `limit` sites, which are held for `leaseMs`. So one site never has two
 * tasks, and the page of a replica that died is simply still due when the hold ends.
 */
export function claimWebPages(
  sql: Sql,
  sources: readonly string[],
  limit: number,
  leaseMs: number,
): Promise<DuePage[]> {
  return sql.query<DuePage>(
    `WITH picked AS (
       SELECT best.* FROM web_sites, LATERAL (
         SELECT page.*, weight FROM web_pages page JOIN web_sources ON name = source
         WHERE page.site = web_sites.site AND due_at <= (SELECT ${NOW_MS}) AND paused_by IS NULL
           AND source = ANY(string_to_array($1, ' '))
         ORDER BY rank DESC, wanted_by LIMIT 1) best
       WHERE free_at <= (SELECT ${NOW_MS})
       ORDER BY rank DESC, wanted_by LIMIT $2 FOR UPDATE OF web_sites SKIP LOCKED),
     held AS (
       UPDATE web_sites SET free_at = ${NOW_MS} + $3 WHERE site IN (SELECT site FROM picked) RETURNING site, free_at)
     SELECT id, source, url, site, role, depth, rank, attempts, weight, validators, due_at AS "dueAt",
       correlation_id AS "correlationId", free_at AS lease
     FROM picked JOIN held USING (site) ORDER BY rank DESC, wanted_by`,
    [sources.join(' '), limit, leaseMs],
  );
}

/** Ends the hold on a page's site after `restMs`. False if the hold had run out and been taken by another. */
export async function releaseWebSite(sql: Sql, { site, lease }: DuePage, restMs: number): Promise<boolean> {
  const statement = `UPDATE web_sites SET free_at = ${NOW_MS} + $3 WHERE site = $1 AND free_at = $2 RETURNING 1`;
  return (await sql.query(statement, [site, lease, restMs])).length > 0;
}

/** A page that was asked for again during its visit stays due. */
export async function rescheduleWebPage(
  sql: Sql,
  { id, dueAt }: DuePage,
  next: Standing & { inMs?: number; attempts: number; validators?: Validators },
): Promise<void> {
  const { inMs = null, slackMs, attempts, rank, correlationId = null, validators } = next;
  await sql.query(
    `UPDATE web_pages SET due_at = ${NOW_MS} + $3, wanted_by = ${NOW_MS} + $3 + $4, attempts = $5, rank = $6,
       correlation_id = $7, validators = coalesce($8, validators)
     WHERE id = $1 AND due_at = $2`,
    [id, dueAt, inMs, slackMs, attempts, rank, correlationId, validators ? JSON.stringify(validators) : null],
  );
}

const AT_ONCE = `due_at = ${NOW_MS}, wanted_by = ${NOW_MS}, rank = rank | 1, attempts = 0`;

/** Makes a source's entry and watched pages due, ahead of others of its priority. */
export async function collectWebSource(sql: Sql, source: string, correlationId?: string): Promise<void> {
  await sql.query(
    `UPDATE web_pages SET ${AT_ONCE}, correlation_id = $2 WHERE source = $1 AND role IN ('entry', 'watched', 'index')`,
    [source, correlationId ?? null],
  );
}

/** Has a page read again, changed or not. False if no source has it. */
export async function rereadWebPage(sql: Sql, id: string): Promise<boolean> {
  return (
    (await sql.query(`UPDATE web_pages SET ${AT_ONCE}, validators = NULL WHERE id = $1 RETURNING 1`, [id])).length > 0
  );
}
