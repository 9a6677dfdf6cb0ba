import type { Beat } from '#flows';
import type { Sql } from '#state';
import { NOW_MS, rowsOf } from './sql.js';

// Leases run on the beat clock, which follows the database's clock but moves only while heartbeats get through.
// An outage of the bus, the ledger or every router therefore costs no host its runs.

const BEATS = rowsOf<Beat>(
  { id: ['text', ({ host }) => host], agents: ['text', ({ agents }) => JSON.stringify(agents)] },
  2,
);

export async function recordBeats(sql: Sql, beats: readonly Beat[], maxStepMs: number): Promise<void> {
  const latest = [...new Map(beats.map((beat) => [beat.host, beat])).values()];
  await sql.query(
    `WITH clock AS (
       UPDATE beat_clock SET ms = ms + greatest(0, least(${NOW_MS} - moved_at, $1)), moved_at = ${NOW_MS} RETURNING ms
     )
     INSERT INTO hosts SELECT id, agents, ms FROM ${BEATS.from}, clock
     ON CONFLICT (id) DO UPDATE SET agents = excluded.agents, seen_at = excluded.seen_at`,
    [maxStepMs, ...BEATS.parameters(latest)],
    'keep-plan',
  );
}

/** A lease can overtake its host's first heartbeat. */
export async function meetHosts(sql: Sql, hosts: readonly string[]): Promise<void> {
  if (hosts.length === 0) return;
  await sql.query(
    `INSERT INTO hosts SELECT id, '[]', ms FROM unnest($1::text[]) id, beat_clock ORDER BY id ON CONFLICT DO NOTHING`,
    [hosts],
  );
}

export interface HostRow {
  id: string;
  agents: string;
}

/** `$1` is the lease. */
export const LIVE_HOSTS = 'hosts WHERE seen_at > (SELECT ms - $1 FROM beat_clock)';

export const beatOf = ({ id, agents }: HostRow): Beat => ({ host: id, agents: JSON.parse(agents) as string[] });

export async function liveHosts(sql: Sql, leaseMs: number): Promise<Beat[]> {
  return (await sql.query<HostRow>(`SELECT id, agents FROM ${LIVE_HOSTS}`, [leaseMs], 'keep-plan')).map(beatOf);
}

export async function forgetHosts(sql: Sql, silentForMs: number): Promise<void> {
  await sql.query(`DELETE FROM hosts WHERE seen_at <= (SELECT ms - $1 FROM beat_clock)`, [silentForMs]);
}
