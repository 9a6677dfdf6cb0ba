import { hasEnded } from '#events';
import type { Flow } from '../flow.js';
import { isOpen, type Run } from '../run.js';
import type { Input } from '../input.js';
import { planFlow, planOf } from '../plan.js';
import { vacate } from './offers.js';
import { abortExecution, addNote, endRun, enter, type Step } from './step.js';

export function isDeadLetter({ status }: Pick<Flow, 'status'>): boolean {
  return status === 'dead' || status === 'manual';
}

const hasFailed = ({ state }: Run): boolean => state === 'dead' || state === 'manual';

export function cancel(step: Step): void {
  if (hasEnded(step.flow.status)) return;
  addNote(step, 'cancelled');
  for (const run of step.flow.runs.filter(isOpen)) {
    abortExecution(step, run, 'cancelled');
    endRun(step, run, 'cancelled');
  }
  step.effects.push({ kind: 'cancelled' });
}

export function discard(step: Step): void {
  const { flow } = step;
  if (!isDeadLetter(flow)) return;
  addNote(step, 'discarded');
  for (const run of flow.runs.filter(hasFailed)) endRun(step, run, 'dropped', run.error);
  flow.status = flow.runs.length > 0 ? 'running' : 'dropped';
}

/** Runs again, with fresh attempts and budget, every target that did not succeed. */
export function replay(step: Step, { routes, accept, payload }: Extract<Input, { kind: 'replay' }>): void {
  const { flow } = step;
  if (!isDeadLetter(flow) && flow.status !== 'unrouted') return;
  if (flow.runs.length === 0) {
    if (!routes?.length) return;
    const { plans, runs, claim, windowMs, limits } = planFlow(
      { ...flow, error: undefined },
      routes,
      step.nowMs,
      payload,
    );
    Object.assign(flow, { plans, runs, claim, windowMs, limits, error: undefined });
  } else if (routes) refreshPlans(flow, routes);
  addNote(step, 'replayed');
  flow.status = 'running';
  for (const plan of flow.plans) plan.debounce = undefined;
  flow.generation = (flow.generation ?? 0) + 1;
  flow.runMs = flow.toolCalls = undefined;
  for (const run of flow.runs) {
    if (run.state === 'succeeded') continue;
    // Running it again would only diverge again; the operator has said that the first write stands.
    if (accept && run.error?.code === 'REPLAY_DIVERGED') endRun(step, run, 'succeeded');
    else reopen(step, run);
  }
}

function reopen(step: Step, run: Run): void {
  vacate(step, run, hasFailed(run) ? 'failed' : 'released', run.error);
  if (run.offer) run.offer.passed = run.offer.unfit = undefined;
  enter(step, run, 'pending');
  run.attempts = 0;
  run.error = run.attemptMs = run.waitedMs = run.iterations = run.recoveries = undefined;
  // Its confirmations were withdrawn when it ended, and will be asked for again.
  run.waits = run.waits?.filter(({ kind }) => kind !== 'confirmation');
  for (const { key, from, failed } of run.answers ?? []) if (failed && from) (run.respawn ??= {})[key] = from;
  run.answers = run.answers?.filter(({ failed }) => !failed);
}

function refreshPlans(flow: Flow, routes: NonNullable<Extract<Input, { kind: 'replay' }>['routes']>): void {
  flow.plans.forEach(({ routeId }, index) => {
    const route = routes.find((candidate) => candidate.routeId === routeId);
    if (!route) return;
    flow.plans[index] = planOf(route);
    if (index === 0) flow.limits = route.budget;
    for (const run of flow.runs.filter(({ plan }) => plan === index)) {
      const target = route.targets.find(({ agent, capability }) =>
        run.offer ? capability === run.offer.need.capabilities[0] : agent === run.agent,
      );
      run.timeoutMs = target?.timeoutMs ?? route.timeoutMs;
    }
  });
}
