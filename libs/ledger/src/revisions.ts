import { diffRoutes, summaryOf, type ChangeSummary, type RouteConfig } from '#config';
import { toAll, type Outgoing } from '#flows';
import { parseVerbatim, stringifyJson } from '#json';
import type { Sql } from '#state';
import { audit } from './audit.js';
import { NOW_MS } from './sql.js';

const REVISIONS_KEPT = 1000;

export interface Authorship {
  actor: string;
  origin: 'file' | 'api' | 'rollback';
}

export interface RevisionHead extends Authorship {
  revision: number;
  at: number;
  changes: ChangeSummary;
}

export interface Revision extends RevisionHead {
  routes: RouteConfig[];
}

type HeadRow = Omit<RevisionHead, 'changes'> & { changes: string };
const HEAD = 'revision, at, actor, origin, changes';
const headOf = (row: HeadRow): RevisionHead => ({ ...row, changes: JSON.parse(row.changes) as ChangeSummary });

async function latestWhere(sql: Sql, condition: string, value: number): Promise<Revision | undefined> {
  const [row] = await sql.query<HeadRow & { routes: string }>(
    `SELECT ${HEAD}, routes FROM route_revisions WHERE ${condition} ORDER BY revision DESC LIMIT 1`,
    [value],
  );
  return row && { ...headOf(row), routes: parseVerbatim(row.routes) as RouteConfig[] };
}

/** Undefined if there is none after `known`. */
export const latestRevision = (sql: Sql, known = 0): Promise<Revision | undefined> =>
  latestWhere(sql, 'revision > $1', known);

export const findRevision = (sql: Sql, revision: number): Promise<Revision | undefined> =>
  latestWhere(sql, 'revision = $1', revision);

/** Newest first. */
export async function listRevisions(sql: Sql, before: number | undefined, limit: number): Promise<RevisionHead[]> {
  const rows = await sql.query<HeadRow>(
    `SELECT ${HEAD} FROM route_revisions WHERE revision < $1 ORDER BY revision DESC LIMIT $2`,
    [before ?? Number.MAX_SAFE_INTEGER, limit],
  );
  return rows.map(headOf);
}

/** Keeps other writers out until the transaction ends. Readers go on. */
export async function lockRevisions(sql: Sql): Promise<void> {
  await sql.query('LOCK TABLE route_revisions IN EXCLUSIVE MODE');
}

/** Under the lock: stores the revision after `latest`, unless the routes are the same. Returns the one in force. */
export async function addRevision(
  { sql, messages }: { sql: Sql; messages: Outgoing[] },
  latest: Revision | undefined,
  routes: readonly RouteConfig[],
  { actor, origin }: Authorship,
): Promise<number> {
  const diff = diffRoutes(latest?.routes ?? [], routes);
  if (latest && diff.routes.length === 0 && !diff.reordered) return latest.revision;
  const revision = (latest?.revision ?? 0) + 1;
  const changes = summaryOf(diff);
  await sql.query(
    `WITH pruned AS (DELETE FROM route_revisions WHERE revision <= $1::bigint - ${REVISIONS_KEPT})
     INSERT INTO route_revisions VALUES ($1, ${NOW_MS}, $2, $3, $4, $5)`,
    [revision, actor, origin, JSON.stringify(changes), stringifyJson(routes)],
  );
  const action = origin === 'rollback' ? 'routes.rollback' : 'routes.change';
  await audit(sql, { actor, action, target: String(revision), detail: changes });
  messages.push(toAll({ kind: 'changed', what: 'routes' }));
  return revision;
}

/** The digest of the route files that were applied last, and whether `digest` ever was. */
export async function appliedFiles(sql: Sql, digest: string): Promise<{ last: string | null; isKnown: boolean }> {
  const [row] = await sql.query<{ last: string | null; isKnown: boolean }>(
    `SELECT (SELECT digest FROM route_files ORDER BY turn DESC LIMIT 1) AS last,
            EXISTS (SELECT FROM route_files WHERE digest = $1) AS "isKnown"`,
    [digest],
  );
  return row!;
}

export async function noteFilesApplied(sql: Sql, digest: string): Promise<void> {
  await sql.query(`INSERT INTO route_files VALUES ($1) ON CONFLICT (digest) DO UPDATE SET turn = excluded.turn`, [
    digest,
  ]);
}
