import { diffRoutes, nameOfTarget, type RouteConfig } from '#config';
import { inTrialOrder, mayOverlap, shadows } from '#match';
import { isAllowed, LIMITS, requireAllowed, type Principal } from '../http/principal.js';
import { Problem } from '../http/problem.js';

const forbidden = (detail: string): Problem => new Problem(403, 'FORBIDDEN', detail);

interface Ranked {
  route: RouteConfig;
  rank: number;
}

const ranked = (routes: readonly RouteConfig[]): Map<string, Ranked> =>
  new Map(inTrialOrder(routes).map((route, rank) => [route.routeId, { route, rank }]));

/** `other` takes the events that both match, so that none of them gets as far as `mine`. */
const shields = (other: Ranked, mine: Ranked): boolean => other.rank < mine.rank && !other.route.continue;

/** Throws unless the change from `before` to `after` stays within the caller's limits. */
export function requireOwnChange(
  caller: Principal,
  before: readonly RouteConfig[],
  after: readonly RouteConfig[],
): void {
  if (LIMITS.every((limit) => !caller[limit])) return;
  const isWithinSources = ({ matchWhen }: RouteConfig): boolean =>
    !caller.sources || shadows({ source: caller.sources }, matchWhen);
  const isOwn = (route: RouteConfig): boolean =>
    isAllowed(caller, 'routes', route.routeId) &&
    isWithinSources(route) &&
    route.targets.map(nameOfTarget).every((agent) => isAllowed(caller, 'agents', agent));

  for (const change of diffRoutes(before, after).routes) {
    requireAllowed(caller, 'routes', change.routeId);
    for (const route of [change.before ?? [], change.after ?? []].flat()) {
      for (const agent of route.targets.map(nameOfTarget)) requireAllowed(caller, 'agents', agent);
      if (!isWithinSources(route))
        throw forbidden(`Route "${route.routeId}" must match only this key's sources: ${caller.sources!.join(', ')}.`);
    }
  }
  const others = after.filter((route) => !isOwn(route));
  if (diffRoutes(before, others).reordered) throw forbidden("This key may not reorder other keys' routes.");

  const [was, is] = [ranked(before), ranked(after)];
  for (const route of after.filter(isOwn)) {
    const [old, mine] = [was.get(route.routeId), is.get(route.routeId)!];
    const isNoWider = old && shadows(old.route.matchWhen, route.matchWhen);
    for (const other of others) {
      const theirs = is.get(other.routeId)!;
      if (shields(theirs, mine)) continue;
      const wasTheirs = was.get(other.routeId)!;
      const cutsOff = shields(mine, theirs);
      if (isNoWider && !shields(wasTheirs, old) && (!cutsOff || shields(old, wasTheirs))) continue;
      // A source's own team comes before a route that takes any source.
      if (caller.sources && other.matchWhen.source === undefined) continue;
      if (mayOverlap(route.matchWhen, other.matchWhen))
        throw forbidden(`Route "${route.routeId}" could take events of "${other.routeId}", which is not this key's.`);
    }
  }
}
