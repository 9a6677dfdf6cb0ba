import { indexKey, rankOf, type Flow } from '#flows';
import type { Sql } from '#state';

export type Ending = Pick<Flow, 'id' | 'generation' | 'status'>;

const RANKS_PER_GENERATION = rankOf({ generation: 1, version: 0 } as Flow);

/** How the latest events of one correlation ended, without their flows and payloads. */
export async function latestEndings(sql: Sql, correlationId: string, limit: number): Promise<Ending[]> {
  const rows = await sql.query<Ending & { rank: number }>(
    `SELECT id, status, rank FROM history WHERE correlation_id = $1 ORDER BY id DESC LIMIT $2`,
    [indexKey(correlationId), limit],
  );
  return rows.map(({ id, status, rank }) => ({ id, status, generation: Math.floor(rank / RANKS_PER_GENERATION) }));
}
