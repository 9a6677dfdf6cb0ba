import type { Sql } from '#state';
import { DAY_MS } from '../history.js';

export interface WebTotals {
  tasks: number;
  failed: number;
  refused: number;
  changed: number;
  manualFeedback: number;
  failureRate: number;
  /** From the start of a task's first request to the end of its last. */
  medianMs: number | null;
  commonestFailure: string | null;
}

export interface Period {
  since: number;
  until: number;
}

const countOf = (status: string): string => `count(*) FILTER (WHERE status = '${status}')`;
const TOTALS = `count(*) AS tasks, ${countOf('failed')} AS failed, ${countOf('refused')} AS refused,
  ${countOf('changed')} AS changed, ${countOf('manual_feedback')} AS "manualFeedback",
  round(${countOf('failed')}::numeric / greatest(1, count(*)), 3)::float8 AS "failureRate",
  percentile_disc(0.5) WITHIN GROUP (ORDER BY request_ms) AS "medianMs",
  mode() WITHIN GROUP (ORDER BY code) FILTER (WHERE status = 'failed') AS "commonestFailure"`;
const IN_PERIOD = `FROM web_tasks WHERE day BETWEEN $1::bigint / ${DAY_MS} AND $2::bigint / ${DAY_MS} AND at >= $1 AND at < $2`;

/** Most failures first, then slowest. */
export function webDomainReport(
  sql: Sql,
  { since, until }: Period,
  limit: number,
): Promise<(WebTotals & { domain: string })[]> {
  return sql.query(
    `SELECT site AS domain, ${TOTALS} ${IN_PERIOD} GROUP BY site ORDER BY failed DESC, "medianMs" DESC NULLS LAST, site LIMIT $3`,
    [since, until, limit],
  );
}

/** The seven days before `until`. */
export async function webWeeklySummary(sql: Sql, until: number): Promise<object> {
  const since = until - 7 * DAY_MS;
  const [totals] = await sql.query<WebTotals>(`SELECT ${TOTALS} ${IN_PERIOD}`, [since, until]);
  const [pool] = await sql.query<object>(
    `SELECT (SELECT count(*) FROM web_candidates WHERE found_at >= $1 AND found_at < $2) AS "candidatesFound",
       (SELECT count(*) FROM web_candidates WHERE status = 'promoted' AND decided_at >= $1 AND decided_at < $2) AS "candidatesPromoted",
       (SELECT count(*) FROM web_reviews) AS "openReviews"`,
    [since, until],
  );
  const sources = await sql.query(`SELECT source, ${TOTALS} ${IN_PERIOD} GROUP BY source ORDER BY source`, [
    since,
    until,
  ]);
  return { since, until, ...totals, ...pool, sources, worstDomains: await webDomainReport(sql, { since, until }, 10) };
}
