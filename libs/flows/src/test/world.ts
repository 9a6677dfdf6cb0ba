import type { RouteConfig } from '#config';
import { hasEnded, IdMaker } from '#events';
import {
  advance,
  apply,
  isDispatched,
  planFlow,
  settle,
  wakeAtOf,
  type Effect,
  type Flow,
  type Input,
  type Result,
} from '../index.js';

export const START_MS = Date.UTC(2027, 0, 1);

/** A parked flow and its clock. Each transition goes through JSON, as it does through the ledger. */
export class World {
  nowMs = START_MS;
  flow: Flow;
  readonly effects: Effect[] = [];
  closedGate: string | undefined;

  constructor(route: Partial<RouteConfig> = {}, extra: object = {}) {
    const id = new IdMaker().next(START_MS);
    const event = { eventId: id, eventType: 'A', source: 's', occurredAt: START_MS, priority: 'normal' as const };
    this.flow = planFlow(
      { id, event, ...extra },
      [{ routeId: 'r', matchWhen: {}, targets: [{ agent: 'a' }], ...route }],
      START_MS,
    );
    this.take({ kind: 'admit' });
  }

  take(...inputs: Input[]): Effect[] {
    const step = {
      flow: JSON.parse(JSON.stringify(this.flow)),
      nowMs: this.nowMs,
      random: 0.5,
      maxRetryAfterMs: 60_000,
      effects: [],
    };
    for (const input of inputs) apply(step, JSON.parse(JSON.stringify(input)));
    settle(step);
    advance(step, { hasTurn: () => true, closedGate: () => this.closedGate });
    this.flow = step.flow;
    this.effects.push(...step.effects);
    return step.effects;
  }

  outcome(run: number, result: Result, rest: object = {}): Input {
    return {
      kind: 'outcome',
      run,
      epoch: this.flow.runs[run].epoch,
      host: 'h.1',
      result,
      startedAt: this.nowMs,
      endedAt: this.nowMs,
      runMs: 1,
      ...rest,
    };
  }

  wake(): Effect[] {
    this.nowMs = Math.max(this.nowMs, wakeAtOf(this.flow)!);
    return this.take({ kind: 'tick' });
  }

  /** Lets every run succeed and every timer fire. False if that does not end the flow. */
  finish(): boolean {
    for (let turn = 0; turn < 200 && !hasEnded(this.flow.status); turn++) {
      const run = this.flow.runs.findIndex(isDispatched);
      if (run >= 0) this.take(this.outcome(run, { kind: 'succeeded' }, { host: this.flow.runs[run].host ?? 'h.1' }));
      else if (wakeAtOf(this.flow) === undefined) return false;
      else this.wake();
    }
    return hasEnded(this.flow.status);
  }
}

export const failure = (retryable = true): Result => ({
  kind: 'failed',
  error: { code: 'X', message: 'x', retryable },
});
