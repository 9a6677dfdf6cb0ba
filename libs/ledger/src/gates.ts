import type { Beat } from '#flows';
import type { Sql } from '#state';
import { beatOf, LIVE_HOSTS, type HostRow } from './hosts.js';

export interface GateFacts {
  hosts: Beat[];
  paused: Set<string>;
  /** Those of the prefixes under which some flow is marked. */
  marked: Set<string>;
}

/** One statement, since an idle router asks every second. Each prefix ends in a space, and `!` is the next character. */
export async function readGates(sql: Sql, leaseMs: number, prefixes: readonly string[]): Promise<GateFacts> {
  const rows = await sql.query<HostRow & { kind: keyof GateFacts }>(
    `SELECT 'hosts' AS kind, id, agents FROM ${LIVE_HOSTS}
     UNION ALL SELECT 'paused', gate, '' FROM pauses
     UNION ALL SELECT 'marked', prefix, '' FROM unnest($2::text[]) prefix
     WHERE (SELECT min(mark) FROM marks WHERE mark >= prefix AND mark < rtrim(prefix) || '!') IS NOT NULL`,
    [leaseMs, prefixes],
    'keep-plan',
  );
  const of = (kind: keyof GateFacts): HostRow[] => rows.filter((row) => row.kind === kind);
  const ids = (kind: keyof GateFacts): Set<string> => new Set(of(kind).map(({ id }) => id));
  return { hosts: of('hosts').map(beatOf), paused: ids('paused'), marked: ids('marked') };
}
