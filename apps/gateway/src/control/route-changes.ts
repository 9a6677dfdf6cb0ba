import { Injectable } from '@nestjs/common';
import { checkRoutes, ConfigError, diffRoutes, parseRoutes, summaryOf, type RouteConfig } from '#config';
import type { Beat } from '#flows';
import {
  addRevision,
  latestRevision,
  Ledger,
  liveHosts,
  liveReplicas,
  lockRevisions,
  type Authorship,
  type Revision,
} from '#ledger';
import { Platform } from '#platform';
import type { Sql } from '#state';
import { poll, UnavailableError, within } from '#support';
import type { Principal } from '../http/principal.js';
import { Problem } from '../http/problem.js';
import { requireOwnChange } from './ownership.js';

const SPREAD_WAIT_MS = 2000;
const MAX_PROBLEMS = 100;

export const etagOf = (revision: number): string => `"${revision}"`;

export interface Change {
  caller: Principal;
  ifMatch: string | undefined;
  origin?: Authorship['origin'];
  /** Makes the new `{ routes }`, not yet validated, from those in force. */
  edit(routes: readonly RouteConfig[]): unknown;
}

export interface Changed {
  revision: number;
  routes: RouteConfig[];
  changes: object;
  warnings: string[];
  /** Replicas that were not seen to run it in time. */
  behind: string[];
}

function invalidRoutes(problems: string[]): Problem {
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : '';
  return new Problem(400, 'INVALID_ROUTES', problems[0]! + more, { problems: problems.slice(0, MAX_PROBLEMS) });
}

export function readRoutes(value: unknown): RouteConfig[] {
  try {
    return parseRoutes(value);
  } catch (error) {
    throw error instanceof ConfigError ? invalidRoutes(error.problems.map(({ message }) => message)) : error;
  }
}

function requireMatch(ifMatch: string | undefined, revision: number): void {
  // A proxy that compresses makes a tag weak, though it names the same revision.
  const tags = ifMatch?.split(',').map((tag) => tag.trim().replace(/^W\//, ''));
  if (!tags || tags.includes('*') || tags.includes(etagOf(revision))) return;
  throw new Problem(412, 'REVISION_CHANGED', `The routes are now at ETag ${etagOf(revision)}. Read them again.`, {
    revision,
  });
}

/** The one way by which the API changes routes. */
@Injectable()
export class RouteChanges {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  async latest(sql: Sql = this.ledger.db): Promise<Revision> {
    const latest = await latestRevision(sql);
    if (!latest) throw new UnavailableError('LEDGER_UNAVAILABLE', 'The first revision is not stored yet.');
    return latest;
  }

  hosts(): Promise<Beat[]> {
    return liveHosts(this.ledger.db, this.platform.settings.leaseMs);
  }

  /** Throws what `apply` would, and returns the warnings. */
  check(caller: Principal, latest: Revision, routes: RouteConfig[], hosts: readonly Beat[]): string[] {
    requireOwnChange(caller, latest.routes, routes);
    const { project, executors } = this.platform;
    const { errors, warnings } = checkRoutes(routes, project, executors, this.platform.agentNames(hosts));
    if (errors.length > 0) throw invalidRoutes(errors);
    return warnings;
  }

  /** Answers once every replica runs the revision, so that the caller's next event takes it, or after two seconds. */
  async apply({ caller, ifMatch, origin = 'api', edit }: Change): Promise<Changed> {
    const hosts = await this.hosts();
    const stored = await this.ledger.transact(async (sql, messages) => {
      await lockRevisions(sql);
      const latest = await this.latest(sql);
      requireMatch(ifMatch, latest.revision);
      const routes = readRoutes(edit(latest.routes));
      const warnings = this.check(caller, latest, routes, hosts);
      const revision = await addRevision({ sql, messages }, latest, routes, { actor: caller.name, origin });
      return { revision, routes, changes: summaryOf(diffRoutes(latest.routes, routes)), warnings };
    });
    let behind: string[] = [];
    const spreading = poll(SPREAD_WAIT_MS, async () => {
      const replicas = await liveReplicas(this.ledger.db).catch(() => undefined);
      if (replicas) behind = replicas.filter(({ revision }) => revision < stored.revision).map(({ id }) => id);
      return replicas && behind.length === 0 ? true : undefined;
    });
    await within(SPREAD_WAIT_MS, spreading);
    return { ...stored, behind };
  }
}
