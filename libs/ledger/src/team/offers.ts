import { MARK, type Flow, type Snapshot } from '#flows';
import type { Sql } from '#state';
import { markedNames } from '../marks.js';
import { snapshotOf, type RecordRow } from '../record-columns.js';

/** An invitation carries its tasks' payloads, and must fit in one message. */
const MAX_ROUND_BYTES = 512 * 1024;
/** $1 ends in a space, and `!` is the next character. */
const BEGINS_WITH = `mark >= $1 AND mark < rtrim($1) || '!'`;

/** The oldest flow of each kind of task that is on offer. */
export async function oldestOffers(sql: Sql): Promise<{ kind: string; flow: Flow }[]> {
  const kinds = await markedNames(sql, MARK.offer);
  if (kinds.length === 0) return [];
  const rows = await sql.query<{ kind: string; flow: string }>(
    `SELECT kind, flow FROM unnest($2::text[]) kind, LATERAL (
       SELECT flow FROM flows WHERE id = (SELECT min(event_id) FROM marks WHERE mark = $1 || kind) OFFSET 0
     ) oldest`,
    [MARK.offer, kinds],
  );
  return rows.map(({ kind, flow }) => ({ kind, flow: JSON.parse(flow) as Flow }));
}

/** The oldest flows with a task of this kind on offer. */
export async function offeredFlows(sql: Sql, kind: string, limit: number): Promise<Snapshot[]> {
  const rows = await sql.query<RecordRow>(
    `SELECT flow, payload FROM (
       SELECT id, flow, payload, row_number() OVER (ORDER BY id) AS n, sum(octet_length(payload)) OVER (ORDER BY id) AS upto
       FROM flows WHERE id = ANY(ARRAY(SELECT event_id FROM marks WHERE mark = $1 ORDER BY 1 LIMIT $2))
     ) page WHERE n = 1 OR upto <= ${MAX_ROUND_BYTES} ORDER BY id`,
    [MARK.offer + kind, limit],
  );
  return rows.map(snapshotOf);
}

export interface OpenAwards {
  agent: string;
  capability: string;
  count: number;
}

/** What each agent has won and has queued or running. */
export function openAwards(sql: Sql): Promise<OpenAwards[]> {
  return sql.query<OpenAwards>(
    `SELECT split_part(mark, ' ', 2) AS agent, split_part(mark, ' ', 3) AS capability, count(*) AS count
     FROM marks WHERE ${BEGINS_WITH} GROUP BY 1, 2`,
    [MARK.award],
  );
}

export function countAwards(awards: readonly OpenAwards[], agent: string, capability?: string): number {
  return awards
    .filter((open) => open.agent === agent && (capability ?? open.capability) === open.capability)
    .reduce((sum, { count }) => sum + count, 0);
}

export async function flowsAwardedTo(sql: Sql, agent: string): Promise<string[]> {
  const rows = await sql.query<{ id: string }>(`SELECT DISTINCT event_id AS id FROM marks WHERE ${BEGINS_WITH}`, [
    `${MARK.award}${agent} `,
  ]);
  return rows.map(({ id }) => id);
}
