import { canonicalJson } from '#json';
import type { RouteConfig } from './route-shapes.js';

export interface RouteChange {
  routeId: string;
  change: 'added' | 'removed' | 'changed';
  /** The fields that differ. */
  fields: (keyof RouteConfig)[];
  before?: RouteConfig;
  after?: RouteConfig;
}

export interface RoutesDiff {
  routes: RouteChange[];
  /** The routes on both sides stand in a different order. */
  reordered: boolean;
}

export type ChangeSummary = Record<RouteChange['change'], string[]> & Pick<RoutesDiff, 'reordered'>;

export const byRouteId = (routes: readonly RouteConfig[]): Map<string, RouteConfig> =>
  new Map(routes.map((route) => [route.routeId, route]));

export function diffRoutes(from: readonly RouteConfig[], to: readonly RouteConfig[]): RoutesDiff {
  const [old, next] = [byRouteId(from), byRouteId(to)];
  const routes = [...new Set([...next.keys(), ...old.keys()])].flatMap((routeId): RouteChange[] => {
    const [before, after] = [old.get(routeId), next.get(routeId)];
    const fields = (Object.keys({ ...before, ...after }) as (keyof RouteConfig)[]).filter(
      (field) => canonicalJson(before?.[field]) !== canonicalJson(after?.[field]),
    );
    if (fields.length === 0) return [];
    return [{ routeId, change: !before ? 'added' : after ? 'changed' : 'removed', fields, before, after }];
  });
  const kept = [...old.keys()].filter((routeId) => next.has(routeId));
  const reordered = to.filter(({ routeId }) => old.has(routeId)).some(({ routeId }, at) => routeId !== kept[at]);
  return { routes, reordered };
}

export function summaryOf({ routes, reordered }: RoutesDiff): ChangeSummary {
  const ids = (kind: RouteChange['change']): string[] =>
    routes.filter(({ change }) => change === kind).map(({ routeId }) => routeId);
  return { added: ids('added'), changed: ids('changed'), removed: ids('removed'), reordered };
}
