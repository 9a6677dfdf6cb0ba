import type { ChangeSummary, RoutesDiff } from '#config';
import { stringifyJson } from '#json';
import { ApiError } from '../api/client.js';
import { CommandError, EXIT } from '../errors.js';
import { note, show } from '../terminal/output.js';

export interface Changed {
  revision: number;
  changes: ChangeSummary;
  warnings: string[];
  behind: string[];
}

const NO_CHANGE = 'no change';

export function summaryText(summary: ChangeSummary): string {
  const parts = (['added', 'changed', 'removed'] as const)
    .filter((kind) => summary[kind].length > 0)
    .map((kind) => `${kind} ${summary[kind].join(', ')}`);
  return [...parts, ...(summary.reordered ? ['reordered'] : [])].join('; ') || NO_CHANGE;
}

export function diffLines({ routes, reordered }: RoutesDiff): string[] {
  const lines = routes.flatMap(({ routeId, change, fields, before, after }) => [
    `${change} ${routeId}`,
    ...fields
      .filter((field) => field !== 'routeId')
      .flatMap((field) => [
        ...(before?.[field] === undefined ? [] : [`  - ${field}: ${stringifyJson(before[field])}`]),
        ...(after?.[field] === undefined ? [] : [`  + ${field}: ${stringifyJson(after[field])}`]),
      ]),
  ]);
  if (reordered) lines.push('reordered');
  return lines.length > 0 ? lines : [NO_CHANGE];
}

export function withEveryProblem(error: unknown): never {
  if (!(error instanceof ApiError && Array.isArray(error.problem.problems))) throw error;
  throw new CommandError([`${error.problem.code}: the running routes stay.`, ...error.problem.problems].join('\n'));
}

export function showChanged(options: { json?: boolean }, changed: Changed): void {
  const { revision, changes, warnings, behind } = changed;
  show(options, changed, () => `Revision ${revision} is in force: ${summaryText(changes)}`);
  for (const warning of warnings) note(`warning: ${warning}`);
  if (behind.length === 0) return;
  note(`Not yet seen to run it: ${behind.join(', ')}. See "reach routes replicas".`);
  process.exitCode = EXIT.unfinished;
}
