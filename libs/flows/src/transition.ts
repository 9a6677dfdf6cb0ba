import { budgetExceeded, maxWaitOf } from '#budgets';
import { hasEnded } from '#events';
import { termsOf, type Flow } from './flow.js';
import { isDispatched, isOpen, type Run } from './run.js';
import type { Input } from './input.js';
import { gateOf, holdAt } from './marks.js';
import { releaseClaim } from './steps/claims.js';
import { conclude } from './steps/conclude.js';
import { handOverAgain } from './steps/hand-over.js';
import { vacate } from './steps/offers.js';
import { cancel, discard, isDeadLetter, replay } from './steps/operate.js';
import {
  applyDecided,
  applyLease,
  applyOutcome,
  endAsDuplicate,
  giveUp,
  recoverAwards,
  recoverFrom,
  refuseIfOversized,
} from './steps/outcome.js';
import { endRun, enter, leaveHold, type Step } from './steps/step.js';
import { answerWait, expireWaits, launchSpawns } from './steps/waits.js';

export { answerClaim, holdsClaim, rootCorrelationOf, watchClaims } from './steps/claims.js';
export { errorOf, syncTargetsEnded } from './steps/conclude.js';
export { debounce, type Contender } from './steps/debounce.js';
export { TICKET_FRESH_MS, TICKET_LIFE_MS, Tickets } from './steps/hand-over.js';
export { isOffered, kindOf } from './steps/offers.js';
export { isDeadLetter } from './steps/operate.js';
export { currentRun, endAsDuplicate, MAX_RECOVERIES } from './steps/outcome.js';
export type { Effect, Step } from './steps/step.js';

/** What `advance` needs to know of the world outside the flow. */
export interface Surroundings {
  closedGate(flow: Flow, run: Run): string | undefined;
  /** The run is at the front of all its lanes. */
  hasTurn(flow: Flow, run: Run): boolean;
}

// A transition is any number of `apply` calls, then `settle`, then `advance`. The ledger looks up answers before
// `settle`, and lanes after it, since by then every run that ends in this transition has ended.

export function apply(step: Step, input: Input): void {
  const { flow } = step;
  switch (input.kind) {
    case 'outcome':
      return applyOutcome(step, input);
    case 'lease':
      return applyLease(step, input);
    case 'recover':
      return recoverFrom(step, input.host);
    case 'decided':
      return applyDecided(step, input);
    case 'absent':
      return recoverAwards(step, input.agent);
    case 'open':
      for (const run of flow.runs) if (run.hold?.gate === input.gate) leaveHold(step, run);
      return;
    case 'answer': {
      const run = flow.runs[input.run];
      if (!run) return;
      if (input.duplicateOf !== undefined && isOpen(run)) return endAsDuplicate(step, input.duplicateOf);
      answerWait(step, run, input.answer, input.runMs);
      return isOpen(run) ? refuseIfOversized(step, run) : undefined;
    }
    case 'release':
      return releaseClaim(flow, input);
    case 'cancel':
      return cancel(step);
    case 'replay':
      return replay(step, input);
    case 'discard':
      return discard(step);
  }
}

/** Lets time pass, and ends the runs that can no longer start. */
export function settle(step: Step): void {
  const { flow, nowMs } = step;
  for (const run of flow.runs) {
    if (!isOpen(run)) continue;
    if (run.waits) {
      launchSpawns(step, run);
      expireWaits(step, run);
    }
    handOverAgain(step, run);
    if (run.hold?.until !== undefined && run.hold.until <= nowMs) leaveHold(step, run);
    const limitAt = waitLimitAt(flow, run);
    if (limitAt !== undefined && limitAt <= nowMs) {
      const limit = maxWaitOf(termsOf(flow));
      const stage = run.hold?.reason ?? (run.state === 'queued' ? 'queue' : (run.waits?.[0]?.kind ?? 'wait'));
      giveUp(step, run, budgetExceeded('deadline', 'maxWaitMs', { limit, used: limit + nowMs - limitAt, stage }));
    } else if (run.state === 'pending' && flow.runs.some((earlier) => precedes(earlier, run) && hasFailed(earlier))) {
      endRun(step, run, 'skipped');
    }
  }
}

/** Dispatches every run that may go, and says why each other one may not. */
export function advance(step: Step, surroundings: Surroundings): void {
  const { flow, nowMs } = step;
  for (const [index, run] of flow.runs.entries()) {
    if (run.state !== 'pending' || flow.runs.some((earlier) => precedes(earlier, run) && isOpen(earlier))) continue;
    if (run.hold && run.hold.reason !== 'order') continue;
    if (delayedUntil(flow, run) > nowMs) {
      run.hold = { reason: 'delay', since: nowMs, until: delayedUntil(flow, run) };
    } else if (run.lanes && !surroundings.hasTurn(flow, run)) {
      run.hold ??= { reason: 'order', target: flow.event.orderKey, since: nowMs };
    } else {
      leaveHold(step, run);
      // A task that any capable agent can do does not wait for one that is away.
      if (run.offer && surroundings.closedGate(flow, run) === gateOf('agent', run.agent)) vacate(step, run, 'released');
      const gate = surroundings.closedGate(flow, run);
      if (gate !== undefined) run.hold = holdAt(gate, nowMs);
      else if (run.agent) dispatch(step, run, index);
      else run.hold = { reason: 'bids', target: run.offer!.need.capabilities.join(', '), since: nowMs };
    }
  }
  conclude(step);
  flow.version++;
}

function dispatch(step: Step, run: Run, index: number): void {
  enter(step, run, 'queued');
  run.epoch++;
  if (step.flow.runMs || run.baseMs) run.baseMs = step.flow.runMs;
  step.effects.push({ kind: 'dispatch', run: index });
}

export function delayedUntil({ event, plans }: Flow, { plan }: Run): number {
  return Math.max(event.deliverAt ?? 0, plans[plan]!.debounce?.until ?? 0);
}

/** Only the ledger's clock says when a delay is over, and only the ledger orders and awards. */
export function startsInLedger({ event, plans, runs }: Flow): boolean {
  return runs.some(
    ({ lanes, offer, plan }) => (lanes ?? offer ?? event.deliverAt ?? plans[plan]!.debounce) !== undefined,
  );
}

/** The bus can own a flow only while one task holds all of it and nothing waits. */
export function needsLedger(flow: Flow): boolean {
  if (hasEnded(flow.status)) return isDeadLetter(flow);
  let dispatched = 0;
  for (const run of flow.runs) {
    if (run.hold || run.state === 'suspended' || run.waits) return true;
    if (isDispatched(run)) dispatched++;
  }
  return dispatched !== 1;
}

/** When the flow must next be looked at, whatever else happens. */
export function wakeAtOf(flow: Flow): number | undefined {
  const times = flow.runs
    .filter(isOpen)
    .flatMap((run) => [
      run.hold?.until,
      run.checkAt,
      run.handedOver?.againAt,
      waitLimitAt(flow, run),
      ...(run.waits?.map(({ until }) => until) ?? []),
    ])
    .filter((time) => time !== undefined);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function waitLimitAt(flow: Flow, run: Run): number | undefined {
  const waits = run.state === 'queued' || run.state === 'suspended';
  const since = waits ? run.since : run.hold?.reason === 'delay' ? undefined : run.hold?.since;
  return since === undefined ? undefined : since + maxWaitOf(termsOf(flow)) - (run.waitedMs ?? 0);
}

function precedes(earlier: Run, run: Run): boolean {
  return !earlier.async && earlier.plan === run.plan && earlier.order < run.order;
}

/** A target skipped because its tool is down lets the next stage go on. */
function hasFailed(run: Run): boolean {
  return !isOpen(run) && run.state !== 'succeeded' && run.state !== 'skipped';
}
