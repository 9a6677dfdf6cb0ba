import type { Sql } from '#state';
import { aged, Standings, type Standing } from '#team';
import { lockNames, NOW_MS, rowsOf } from '../sql.js';

/** As they stand at the database's present time. */
export async function readStandings(
  sql: Sql,
  capabilities: readonly string[],
  halfLifeSec: number,
): Promise<Standings> {
  const rows = await sql.query<{ capability: string; agent: string; standing: string; now: number }>(
    `SELECT capability, agent, standing, (SELECT ${NOW_MS}) AS now FROM standings WHERE capability = ANY($1)`,
    [capabilities],
  );
  const standings = new Standings();
  for (const { capability, agent, standing, now } of rows)
    standings.change(agent, capability, () => aged(JSON.parse(standing) as Standing, now, halfLifeSec * 1000));
  return standings;
}

export interface StandingChange {
  agent: string;
  capability: string;
  apply(standings: Standings): void;
}

const STANDINGS = rowsOf<StandingChange & { standing: Standing }>({
  capability: ['text', ({ capability }) => capability],
  agent: ['text', ({ agent }) => agent],
  standing: ['text', ({ standing }) => JSON.stringify(standing)],
});

/** Within a transaction. */
export async function changeStandings(
  sql: Sql,
  changes: readonly StandingChange[],
  nowMs: number,
  halfLifeSec: number,
): Promise<void> {
  if (changes.length === 0) return;
  const capabilities = [...new Set(changes.map(({ capability }) => capability))];
  await lockNames(sql, 'standings', capabilities);
  const standings = await readStandings(sql, capabilities, halfLifeSec);
  for (const change of changes) change.apply(standings);
  const changed = [...new Map(changes.map((change) => [`${change.agent} ${change.capability}`, change])).values()];
  await sql.query(
    `INSERT INTO standings SELECT ${STANDINGS.names} FROM ${STANDINGS.from}
     ON CONFLICT (capability, agent) DO UPDATE SET standing = excluded.standing`,
    STANDINGS.parameters(
      changed.map((change) => {
        const standing = standings.of(change.agent, change.capability);
        return { ...change, standing: { ...standing, at: standing.at || nowMs } };
      }),
    ),
  );
}
