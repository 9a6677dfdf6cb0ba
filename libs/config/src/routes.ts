import { isJsonObject, valueAt, type JsonObject } from '#json';
import { matchProblems } from '#match';
import { compileText } from '#templates';
import { entriesOf, repeats } from './entries.js';
import { ConfigError, formatPath, under, type Finding, type Path } from './problem.js';
import { BudgetConfig, RoutesFile, type RouteConfig } from './route-shapes.js';
import { shapeFindings } from './shape/validate.js';
import { targetFindings } from './team-shapes.js';

const MAX_LIST_DEPTH = 64;

/** `eventType` and `source` are always strings, so a number or a nested field there would silently match nothing. */
function stringTestFindings(test: unknown, path: Path): Finding[] {
  if (typeof test === 'string' || test === undefined || path.length > MAX_LIST_DEPTH) return [];
  if (Array.isArray(test)) return test.flatMap((option, at) => stringTestFindings(option, [...path, at]));
  if (!isJsonObject(test)) return [{ path, message: `must be a string, a list or an operator, not ${String(test)}` }];
  return Object.entries(test).flatMap(([key, operand]) => {
    if (key === '$not') return stringTestFindings(operand, [...path, key]);
    return key.startsWith('$') ? [] : [{ path: [...path, key], message: 'is not an operator; operators start with $' }];
  });
}

function matchWhenFindings({ eventType, source, payload }: JsonObject): Finding[] {
  const findings = [
    ...matchProblems({ eventType, source, payload }),
    ...stringTestFindings(eventType, ['eventType']),
    ...stringTestFindings(source, ['source']),
  ];
  if (payload === undefined || [payload].flat().every(isJsonObject)) return findings;
  return [...findings, { path: ['payload'], message: 'must be an object of fields, or a list of such objects' }];
}

function keyFindings(route: JsonObject): Finding[] {
  const keys = ['debounce', 'concurrency'].map((setting): [unknown, Path] => [
    valueAt(route, [setting, 'key']),
    [setting, 'key'],
  ]);
  const resources = entriesOf(route, 'targets').flatMap(({ entry, path }) =>
    [entry.resources ?? []].flat().map((resource, at): [unknown, Path] => [resource, [...path, 'resources', at]]),
  );
  return [...keys, ...resources].flatMap(([key, path]) => {
    try {
      const root =
        typeof key === 'string' && [...compileText(key).roots].find((name) => name !== 'payload' && name !== 'event');
      return root ? [{ path, message: `can read only \${payload.…} and \${event.…}, not ${root}` }] : [];
    } catch (error) {
      return [{ path, message: (error as Error).message }];
    }
  });
}

/** Everything wrong with one `{ routes }`, apart from ids, which must be unique across files too. */
export function routesFindings(value: unknown): Finding[] {
  return [
    ...shapeFindings(RoutesFile, value),
    ...entriesOf(value, 'routes').flatMap(({ entry, path }) =>
      under(path, [...keyFindings(entry), ...targetFindings(entry)]),
    ),
    ...entriesOf(value, 'routes').flatMap(({ entry, path }) =>
      isJsonObject(entry.matchWhen) ? under([...path, 'matchWhen'], matchWhenFindings(entry.matchWhen)) : [],
    ),
  ];
}

/** Validates `{ routes }` that came from no file. Each problem's message starts with its path. */
export function parseRoutes(value: unknown): RouteConfig[] {
  const findings = [
    ...routesFindings(value),
    ...repeats(entriesOf(value, 'routes'), ({ entry }) => entry.routeId).map(({ name, first, again }) => ({
      path: [...again.path, 'routeId'],
      message: `"${name}" is already used at ${formatPath(first.path)}`,
    })),
  ];
  refuse(findings, 'body');
  return (value as RoutesFile).routes;
}

export function parseBudget(value: unknown): BudgetConfig {
  refuse(shapeFindings(BudgetConfig, value), 'budget');
  return value as BudgetConfig;
}

function refuse(findings: readonly Finding[], whole: string): void {
  if (findings.length === 0) return;
  throw new ConfigError(findings.map(({ path, message }) => ({ message: `${formatPath(path) || whole}: ${message}` })));
}
