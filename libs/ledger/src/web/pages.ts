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
  /** The `traceparent` of what asked for them. */
  trace?: string | null;
}

export interface DuePage extends Target, Omit<Standing, 'slackMs'> {
  id: string;
  site: string;
  dueAt: number;
  /** When it first became due, before any postponement. */
  queuedAt: number;
  /** How long limits have kept it in the ledger since. */
  waitedMs: number;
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
  6,
);

/** Makes new pages due at once, and known ones only if their list dates them later than before. */
export async function addWebPages(sql: Sql, targets: readonly Target[], standing: Standing): Promise<void> {
  if (targets.length === 0) return;
  const { source, rank, slackMs, correlationId = null, trace = null } = standing;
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
    `INSERT INTO web_pages (${TARGETS.names}, source, rank, due_at, wanted_by, correlation_id, trace)
     SELECT ${TARGETS.names}, $1, $2, now, now + $3 + n, $4, $5 FROM ${TARGETS.from}, (SELECT ${NOW_MS} AS now) clock ORDER BY id
     ON CONFLICT (id) DO UPDATE SET listed_at = excluded.listed_at, rank = excluded.rank, due_at = excluded.due_at,
       wanted_by = excluded.wanted_by, correlation_id = excluded.correlation_id, trace = excluded.trace
     WHERE excluded.listed_at > coalesce(web_pages.listed_at, '')`,
    [source, rank, slackMs, correlationId, trace, ...TARGETS.parameters(rows)],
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
       SELECT best.*, greatest(0, least(rest_ms, free_at - due_at)) AS rested_ms FROM web_sites, LATERAL (
         SELECT page.*, weight FROM web_pages page JOIN web_sources ON name = source
         WHERE page.site = web_sites.site AND due_at <= (SELECT ${NOW_MS}) AND paused_by IS NULL
           AND source = ANY(string_to_array($1, ' '))
         ORDER BY rank DESC, wanted_by LIMIT 1) best
       WHERE free_at <= (SELECT ${NOW_MS})
       ORDER BY rank DESC, wanted_by LIMIT $2 FOR UPDATE OF web_sites SKIP LOCKED),
     held AS (
       UPDATE web_sites SET free_at = ${NOW_MS} + $3, rest_ms = 0 WHERE site IN (SELECT site FROM picked)
       RETURNING site, free_at)
     SELECT id, source, url, site, role, depth, rank, attempts, weight, validators, due_at AS "dueAt",
       coalesce(queued_at, due_at) AS "queuedAt", waited_ms + rested_ms AS "waitedMs",
       correlation_id AS "correlationId", trace, free_at AS lease
     FROM picked JOIN held USING (site) ORDER BY rank DESC, wanted_by`,
    [sources.join(' '), limit, leaseMs],
  );
}

/** Ends the hold on a page's site after `restMs`. False if the hold had run out and been taken by another. */
export async function releaseWebSite(sql: Sql, { site, lease }: DuePage, restMs: number): Promise<boolean> {
  const statement = `UPDATE web_sites SET free_at = ${NOW_MS} + $3, rest_ms = $3 WHERE site = $1 AND free_at = $2 RETURNING 1`;
  return (await sql.query(statement, [site, lease, restMs])).length > 0;
}

/** Keeps a page due, `inMs` from now if that is not 0, and remembers how long it has waited by then. */
export async function postponeWebPage(sql: Sql, page: DuePage, waitedMs: number, inMs: number): Promise<void> {
  await sql.query(
    `UPDATE web_pages SET queued_at = $3, waited_ms = $4::bigint + $5::bigint,
       due_at = CASE WHEN $5 > 0 THEN ${NOW_MS} + $5 ELSE due_at END WHERE id = $1 AND due_at = $2`,
    [page.id, page.dueAt, page.queuedAt, waitedMs, inMs],
  );
}

/** A page that was asked for again during its visit stays due. */
export async function rescheduleWebPage(
  sql: Sql,
  { id, dueAt }: DuePage,
  next: Standing & { inMs?: number; attempts: number; validators?: Validators; error?: string },
): Promise<void> {
  const { inMs = null, slackMs, attempts, rank, correlationId = null, trace = null, validators } = next;
  await sql.query(
    `UPDATE web_pages SET due_at = ${NOW_MS} + $3, wanted_by = ${NOW_MS} + $3 + $4, attempts = $5, rank = $6,
       correlation_id = $7, validators = coalesce($8, validators), trace = $9, queued_at = NULL, waited_ms = 0,
       error = $10
     WHERE id = $1 AND due_at = $2`,
    [
      id,
      dueAt,
      inMs,
      slackMs,
      attempts,
      rank,
      correlationId,
      validators ? JSON.stringify(validators) : null,
      trace,
      next.error?.replaceAll('\0', '') ?? null,
    ],
  );
}

const AT_ONCE = `due_at = ${NOW_MS}, wanted_by = ${NOW_MS}, rank = rank | 1, attempts = 0, queued_at = NULL, waited_ms = 0`;
export const IS_START = `role IN ('entry', 'watched', 'index')`;

/** Makes a source's entry and watched pages due, ahead of others of its priority. */
export async function collectWebSource(
  sql: Sql,
  source: string,
  { correlationId = null, trace = null }: Pick<Standing, 'correlationId' | 'trace'>,
): Promise<void> {
  await sql.query(
    `UPDATE web_pages SET ${AT_ONCE}, correlation_id = $2, trace = $3 WHERE source = $1 AND ${IS_START}`,
    [source, correlationId, trace],
  );
}

/**
 * What a tick of these sources' triggers does: their entries and watched pages become due, unless they still are. A
 * visit costs a credit of 1 and a tick brings the source's weight, so one with a weight under 1 passes ticks over.
 */
export async function tickWebSources(
  sql: Sql,
  ticks: readonly { source: string; intervalSec: number }[],
): Promise<void> {
  await sql.query(
    `UPDATE web_pages SET credit = earned - floor(earned), due_at = CASE WHEN earned >= 1 THEN now END, wanted_by = now + slack_ms
     FROM (SELECT ${NOW_MS} AS now) clock, (
       SELECT id, credit + least(1, weight) AS earned, round(interval_sec * 1000 / weight) AS slack_ms
       FROM web_pages JOIN unnest($1::text[], $2::bigint[]) AS given(source, interval_sec) USING (source)
         JOIN web_sources ON name = source
       WHERE due_at IS NULL AND ${IS_START} ORDER BY id FOR UPDATE OF web_pages) idle
     WHERE web_pages.id = idle.id`,
    [ticks.map(({ source }) => source), ticks.map(({ intervalSec }) => intervalSec)],
  );
}

/** Has a page read again, changed or not. False if no source has it. */
export async function rereadWebPage(sql: Sql, id: string): Promise<boolean> {
  return (
    (await sql.query(`UPDATE web_pages SET ${AT_ONCE}, validators = NULL WHERE id = $1 RETURNING 1`, [id])).length > 0
  );
}
