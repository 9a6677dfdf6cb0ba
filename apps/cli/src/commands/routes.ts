import type { ChangeSummary, RouteConfig, RoutesDiff } from '#config';
import { parseVerbatim } from '#json';
import { connect, path, type Page } from '../api/client.js';
import { CommandError } from '../errors.js';
import type { ApiOptions, ListOptions } from '../options.js';
import { show, showList } from '../terminal/output.js';
import { table } from '../terminal/table.js';
import { brief, time } from '../terminal/text.js';
import { diffLines, showChanged, summaryText, withEveryProblem, type Changed } from './route-changes.js';

interface Revision {
  revision: number;
  at: number;
  actor: string;
  origin: string;
  changes: ChangeSummary;
}

interface Explained {
  routeIds: string[];
  routes: { routeId: string; agents: string[]; reason?: string }[];
}

export async function list(options: ApiOptions): Promise<void> {
  const body = await connect(options).get<{ routes: RouteConfig[] }>('/v1/config/routes');
  show(options, body, () =>
    table(body.routes, {
      ROUTE: ({ routeId }) => routeId,
      PRIORITY: ({ priority }) => priority ?? 0,
      AGENTS: ({ targets }) =>
        targets.map(({ agent, capability }) => agent ?? `capability:${capability}`).join(', ') || undefined,
      MATCHES: ({ matchWhen }) => brief(matchWhen),
    }),
  );
}

export async function history(options: ListOptions): Promise<void> {
  const { limit, cursor } = options;
  showList(
    options,
    await connect(options).list<Revision>('/v1/config/revisions', { limit, cursor }),
    {
      REVISION: ({ revision }) => revision,
      TIME: ({ at }) => time(at),
      BY: ({ actor }) => actor,
      ORIGIN: ({ origin }) => origin,
      CHANGES: ({ changes }) => summaryText(changes),
    },
    'There are no revisions.',
  );
}

export async function diff(revision: string, options: ApiOptions & { from?: number }): Promise<void> {
  const at = path`/v1/config/revisions/${revision}/diff`;
  const body = await connect(options).get<RoutesDiff>(at, { from: options.from });
  show(options, body, () => diffLines(body));
}

export async function rollback(revision: string, options: ApiOptions): Promise<void> {
  const at = path`/v1/config/revisions/${revision}/rollback`;
  showChanged(options, await connect(options).post<Changed>(at).catch(withEveryProblem));
}

export async function replicas(options: ApiOptions): Promise<void> {
  showList(
    options,
    await connect(options).get<Page<{ id: string; tiers: string[]; revision: number }>>('/v1/config/replicas'),
    { REPLICA: ({ id }) => id, REVISION: ({ revision }) => revision, TIERS: ({ tiers }) => tiers.join(', ') },
    'No replica has reported.',
  );
}

export async function explain(text: string, options: ApiOptions): Promise<void> {
  let event: unknown;
  try {
    event = parseVerbatim(text);
  } catch {
    throw new CommandError(`The event must be JSON, as in '{"eventType":"ping","source":"me"}'.`);
  }
  const body = await connect(options).post<Explained>('/v1/config/explain', { event });
  show(options, body, () => [
    ...table(body.routes, {
      ROUTE: ({ routeId }) => routeId,
      VERDICT: ({ reason, agents }) => reason ?? `taken: ${agents.join(', ') || 'ignored'}`,
    }),
    ...(body.routeIds.length === 0 ? ['', 'The event would be unrouted.'] : []),
  ]);
}
