import { hasEnded, permanent, type ReachError, type Status } from '#events';
import { RawJson, stringifyJson } from '#json';
import type { Spawn } from '../accepted.js';
import type { Flow } from '../flow.js';
import { isDispatched, isOpen, type Run } from '../run.js';
import { isDeadLetter } from './operate.js';
import type { Step } from './step.js';

/** When runs end differently, the event takes the first of these that any of them has. */
const ENDINGS = ['manual', 'dead', 'cancelled', 'duplicate', 'dropped'] as const;

export function syncTargetsEnded({ runs }: Flow): boolean {
  return !runs.some((run) => !run.async && isOpen(run));
}

export function errorOf(flow: Flow): ReachError | undefined {
  return flow.error ?? flow.runs.find(({ state, error }) => error && state === flow.status)?.error;
}

/** Works out the event's status, and tells whoever is waiting for it. */
export function conclude(step: Step): void {
  const { flow, effects } = step;
  if (hasEnded(flow.status)) return;
  flow.status = statusOf(flow);
  if (flow.notify !== undefined && syncTargetsEnded(flow)) {
    effects.push({ kind: 'notify', address: flow.notify });
    flow.notify = undefined;
  }
  if (!hasEnded(flow.status)) return;
  if (flow.lineage?.spawn) answerParent(step, flow.lineage.spawn, flow.runs[0]!);
  if (flow.status === 'manual') {
    const { eventId, eventType, source } = flow.event;
    const run = flow.runs.find(({ state }) => state === 'manual')!;
    const { routeId } = flow.plans[run.plan]!;
    const payload = { eventId, eventType, source, routeId, agent: run.agent, error: run.error };
    effects.push({ kind: 'raise', eventType: 'EVENT_NEEDS_ATTENTION', payload });
  }
}

function statusOf({ runs, plans, error, duplicateOf }: Flow): Status {
  if (runs.some(isDispatched)) return 'running';
  if (runs.some(isOpen)) return 'waiting';
  if (error) return 'dead';
  if (plans.length === 0) return 'unrouted';
  if (duplicateOf === undefined && runs.every(({ state }) => state === 'succeeded')) return 'succeeded';
  const ending = ENDINGS.find((state) => runs.some((run) => run.state === state));
  return ending ?? (duplicateOf === undefined ? 'succeeded' : 'duplicate');
}

function answerParent({ flow, effects }: Step, spawn: Spawn, run: Run): void {
  const success = flow.status === 'succeeded';
  const error = success ? undefined : (run.error ?? permanent('CANCELLED', `The sub-agent ended as ${flow.status}.`));
  const delegated = run.offer && { taskId: flow.id, resourceChanges: run.offer.award?.changes ?? [] };
  const output = run.output && new RawJson(run.output);
  const value = stringifyJson({ success, agent: run.agent, output, error, ...delegated });
  const answer = { key: '', value, from: flow.id, failed: isDeadLetter(flow) || undefined };
  const { runMs, duplicateOf } = flow;
  const id = flow.lineage!.ancestors.at(-1)!;
  effects.push({ kind: 'tell', id, input: { kind: 'answer', run: spawn.run, answer, runMs, duplicateOf } });
}
