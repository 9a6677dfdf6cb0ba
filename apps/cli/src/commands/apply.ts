import { loadProject, loadRoutesFile, type RoutesDiff } from '#config';
import { counted } from '#views';
import { connect } from '../api/client.js';
import type { ApiOptions } from '../options.js';
import { note, show } from '../terminal/output.js';
import { table } from '../terminal/table.js';
import { diffLines, showChanged, withEveryProblem, type Changed } from './route-changes.js';

interface ApplyOptions extends ApiOptions {
  dryRun?: boolean;
  last?: number;
  ifRevision?: number;
}

interface Destination {
  routeIds: string[];
  agents: string[];
}

interface DryRun {
  diff: RoutesDiff;
  warnings: string[];
  examined: number;
  affected: number;
  shifts: { before: Destination; after: Destination; count: number; eventIds: string[] }[];
}

const named = ({ routeIds, agents }: Destination): string =>
  routeIds.length > 0 ? `${routeIds.join(', ')} (${agents.join(', ') || 'ignored'})` : 'unrouted';

function dryRunLines({ diff, examined, affected, shifts }: DryRun): string[] {
  const moves = table(shifts, {
    EVENTS: (shift) => shift.count,
    NOW: ({ before }) => named(before),
    THEN: ({ after }) => named(after),
    EXAMPLE: ({ eventIds }) => eventIds[0],
  });
  const total = `${affected} of the last ${counted(examined, 'event')} would go elsewhere. Nothing was changed.`;
  return [...diffLines(diff), '', total, ...(affected > 0 ? moves : [])];
}

export async function apply(file: string | undefined, options: ApplyOptions): Promise<void> {
  const routes = file === undefined ? (await loadProject(options.dir)).routes : await loadRoutesFile(file);
  const client = connect(options);
  if (options.dryRun || options.last) {
    const { last } = options;
    const result = await client.post<DryRun>('/v1/config/dry-run', { routes, last }).catch(withEveryProblem);
    show(options, result, () => dryRunLines(result));
    for (const warning of result.warnings) note(`warning: ${warning}`);
    return;
  }
  const headers = options.ifRevision ? { 'if-match': `"${options.ifRevision}"` } : undefined;
  const { body } = await client
    .request<Changed>('PUT', '/v1/config/routes', { body: { routes }, headers })
    .catch(withEveryProblem);
  showChanged(options, body);
}
