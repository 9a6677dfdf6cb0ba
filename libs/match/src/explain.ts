import { explainMismatch } from './conditions.js';
import { inTrialOrder } from './route-index.js';
import type { Routable } from './types.js';

/** Every route in the order of trial, with the reason why the event does not take it, unless it does. */
export function explainRoutes<R extends Routable & { routeId: string }>(
  routes: readonly R[],
  event: object,
  shown = event,
): { route: R; reason: string | undefined }[] {
  let winner: R | undefined;
  return inTrialOrder(routes).map((route) => {
    const reason =
      explainMismatch(route.matchWhen, event, shown) ??
      (winner && `it matches, but "${winner.routeId}" is tried first`);
    if (reason === undefined && !route.continue) winner = route;
    return { route, reason };
  });
}
