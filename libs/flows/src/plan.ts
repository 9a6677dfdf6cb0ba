import type { RouteConfig, TargetConfig } from '#config';
import { claimKeyOf, DEFAULT_WINDOW_MS } from '#idempotency';
import { digest, type JsonText } from '#json';
import type { Accepted } from './accepted.js';
import type { Flow, Plan } from './flow.js';
import type { Offer, Run } from './run.js';
import { keyFor, resourcesFor } from './keys.js';

/** The flow of an event that matched these routes. The first of them decides on duplicates and the budget. */
export function planFlow(accepted: Accepted, routes: readonly RouteConfig[], nowMs: number, payload = '{}'): Flow {
  const { id, event, notify, windowMs, windowFrom, lineage, sessionSpace, error } = accepted;
  const flow: Flow = {
    id,
    event,
    status: 'accepted',
    version: 0,
    plans: [],
    runs: [],
    routedAt: nowMs,
    timeline: [],
    notify,
    windowMs,
    windowFrom,
    lineage,
    sessionSpace,
    error,
    trace: accepted.trace,
    claim: undefined,
    limits: undefined,
  };
  if (error) return flow;
  if (lineage?.spawn) {
    flow.limits = lineage.spawn.limits;
    flow.plans.push({});
    const { agent, need } = lineage.spawn;
    addRun(flow, need ? {} : { agent }, undefined, need && { need, count: 0, from: agent });
    return flow;
  }
  const [first] = routes;
  if (!first) return flow;
  flow.limits = first.budget;
  flow.claim = claimKeyOf(id, event, first);
  const ttlSec = windowFrom === undefined ? first.deduplicate?.ttlSec : undefined;
  flow.windowMs = ttlSec === undefined ? (windowMs ?? DEFAULT_WINDOW_MS) : ttlSec * 1000;
  for (const route of routes) {
    flow.plans.push(planOf(route));
    const targets =
      route.targets.length > 1 ? route.targets.toSorted((a, b) => orderOf(a) - orderOf(b)) : route.targets;
    for (const target of targets) addRun(flow, target, route, offerOf(target, flow, payload));
    if (route.debounce || route.concurrency) addKeys(flow, route, payload);
  }
  return flow;
}

export function planOf({ routeId, level, retry }: RouteConfig): Plan {
  return { routeId, level, retry };
}

/** An event that lacks its key is not debounced, since that could drop it for a stranger; it shares a lane with its like. */
function addKeys(
  { event, plans, runs }: Flow,
  { routeId, debounce, concurrency }: RouteConfig,
  payload: JsonText,
): void {
  const key = debounce && keyFor(debounce, event, payload);
  if (key !== undefined) plans.at(-1)!.debounce = { ...debounce!, key: digest(routeId, key) };
  if (!concurrency) return;
  const shared = keyFor(concurrency, event, payload) ?? '';
  for (const run of runs.filter(({ plan }) => plan === plans.length - 1)) {
    (run.lanes ??= []).push({ key: digest('concurrency', routeId, laneNameOf(run), shared), width: concurrency.limit });
  }
}

const orderOf = (target: TargetConfig): number => target.order ?? 1;

/** Whoever wins them, the tasks of one capability stand in one line. */
const laneNameOf = ({ agent, offer }: Run): string => (offer ? `capability:${offer.need.capabilities[0]}` : agent);

function offerOf(
  { capability, resources, expectedMs }: TargetConfig,
  flow: Flow,
  payload: JsonText,
): Offer | undefined {
  if (capability === undefined) return undefined;
  const paths = resources && resourcesFor(resources, flow.event, payload);
  return { need: { capabilities: [capability], resources: paths, expectedMs }, count: 0 };
}

function addRun(flow: Flow, target: TargetConfig, route: RouteConfig | undefined, offer: Offer | undefined): void {
  const { agent = '' } = target;
  const run: Run = {
    agent,
    plan: flow.plans.length - 1,
    order: orderOf(target),
    state: 'pending',
    since: flow.routedAt,
    attempts: 0,
    epoch: 0,
    timeoutMs: target.timeoutMs ?? route?.timeoutMs,
    whenToolDown: target.whenToolDown,
  };
  if (target.mode === 'async') run.async = true;
  if (offer) run.offer = offer;
  if (offer || flow.runs.some((other) => other.agent === agent)) run.key = `${laneNameOf(run)}#${flow.runs.length}`;
  if (flow.event.orderKey !== undefined)
    run.lanes = [{ key: digest('order', laneNameOf(run), flow.event.orderKey), width: 1 }];
  flow.runs.push(run);
}
