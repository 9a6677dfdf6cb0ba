import { looksLikeId } from '#events';
import { indexKey, rankOf, type Flow } from '#flows';
import type { Sql } from '#state';

export type Ending = Pick<Flow, 'id' | 'generation' | 'status'>;

const RANKS_PER_GENERATION = rankOf({ generation: 1, version: 0 } as Flow);

/** For each correlation, how its latest events ended, without their flows and payloads. */
export async function latestEndings(sql: Sql, correlationIds: readonly string[], limit: number): Promise<Ending[][]> {
  const rows = await sql.query<Ending & { rank: number; place: number }>(
    `SELECT place::int, id, status, rank FROM unnest($1::text[]) WITH ORDINALITY AS wanted (key, place),
     LATERAL (SELECT id, status, rank FROM history WHERE correlation_id = key ORDER BY id DESC LIMIT $2) latest`,
    [correlationIds.map(indexKey), limit],
  );
  const endings = correlationIds.map((): Ending[] => []);
  for (const { place, id, status, rank } of rows)
    endings[place - 1]!.push({ id, status, generation: Math.floor(rank / RANKS_PER_GENERATION) });
  return endings;
}

/** For each event id, generated or a sender's own, whether history has it. */
export async function areArchived(sql: Sql, eventIds: readonly string[]): Promise<boolean[]> {
  const rows = await sql.query<{ key: string }>(
    `SELECT id AS key FROM history WHERE id = ANY($1) UNION ALL SELECT alias FROM history WHERE alias = ANY($2)`,
    [eventIds.filter(looksLikeId), eventIds.map(indexKey)],
  );
  const found = new Set(rows.map(({ key }) => key));
  return eventIds.map((eventId) => found.has(indexKey(eventId)));
}
