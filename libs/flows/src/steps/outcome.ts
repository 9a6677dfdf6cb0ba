import { backoffMs, deadlineOf, exhaustedState, JITTER, maxAttemptsOf } from '#budgets';
import { permanent, type ReachError } from '#events';
import { termsOf, type Flow } from '../flow.js';
import { isDispatched, isOpen, type Run } from '../run.js';
import type { Decided, Dispatch, Lease, Outcome } from '../input.js';
import { holdAt } from '../marks.js';
import { anotherMayDo, applyDecision, decidedRun, passOn, vacate } from './offers.js';
import { abortExecution, addSpan, endRun, enter, type Step } from './step.js';
import { suspend } from './waits.js';

/** A run that is lost with its host or thread this often is taken to be the cause. */
export const MAX_RECOVERIES = 10;
/** A flow travels as one message, which this keeps within what the bus carries. */
const MAX_FLOW_BYTES = 4 * 2 ** 20;

/** The run, if that execution is still the one that speaks for it. */
export function currentRun(flow: Flow, { run: index, epoch, host }: Dispatch): Run | undefined {
  const run = flow.runs[index];
  return run && isDispatched(run) && run.epoch === epoch && (run.host ?? host) === host ? run : undefined;
}

export function applyLease(step: Step, lease: Lease): void {
  const run = currentRun(step.flow, lease);
  const dispatch = { run: lease.run, epoch: lease.epoch, host: lease.host };
  if (!run) return void step.effects.push({ kind: 'abort', ...dispatch });
  if (run.state === 'queued') {
    leaveQueue(step.flow, run, lease.startedAt);
    run.state = 'running';
    run.since = lease.startedAt;
    run.host = lease.host;
  }
  run.spans = lease.spans;
  run.handedOver = undefined;
  if (lease.ask) step.effects.push({ kind: 'start', ...dispatch });
}

export function applyOutcome(step: Step, outcome: Outcome): void {
  const { flow } = step;
  const run = currentRun(flow, outcome);
  if (!run) return;
  book(flow, run, outcome);
  const { result } = outcome;
  switch (result.kind) {
    case 'succeeded':
      run.attempts++;
      run.output = result.output;
      if (run.offer?.award) run.offer.award.changes = result.changes;
      endRun(step, run, 'succeeded');
      return refuseIfOversized(step, run);
    case 'failed':
      return fail(step, run, result.error, result.manual);
    case 'suspended':
      return suspend(step, run, result.waits);
    case 'held':
      enter(step, run, 'pending');
      if (!passOn(step, run, result.gate)) run.hold = holdAt(result.gate, step.nowMs);
      return;
    case 'released':
      return result.suspect ? recover(step, run) : enter(step, run, 'pending');
    case 'duplicate':
      return endAsDuplicate(step, result.of);
    default:
      return endRun(step, run, result.kind, result.error);
  }
}

export function recoverFrom(step: Step, host: string): void {
  for (const run of step.flow.runs) {
    if (run.host !== host) continue;
    abortExecution(step, run, 'lost');
    recover(step, run);
  }
}

export function recoverAwards(step: Step, agent: string): void {
  for (const run of step.flow.runs) if (run.offer && run.agent === agent && run.state === 'queued') recover(step, run);
}

export function applyDecided(step: Step, decided: Decided): void {
  const run = decidedRun(step.flow, decided);
  const error = run && applyDecision(step, run, decided);
  if (error) fail(step, run, error, undefined);
}

/** The agent did not fail, so no attempt is spent. The next dispatch's epoch fences out a host that wakes late. */
function recover(step: Step, run: Run): void {
  run.recoveries = (run.recoveries ?? 0) + 1;
  if (run.recoveries > MAX_RECOVERIES)
    return giveUp(
      step,
      run,
      permanent('HOST_LOST', `Its host or thread was lost ${run.recoveries} times while it ran.`),
    );
  enter(step, run, 'pending');
  vacate(step, run, 'lost');
}

export function giveUp(step: Step, run: Run, error: ReachError): void {
  endRun(step, run, exhaustedState(step.flow.plans[run.plan]!), error);
}

export function endAsDuplicate(step: Step, of: string): void {
  step.flow.duplicateOf = of;
  for (const run of step.flow.runs.filter(isOpen)) {
    abortExecution(step, run, 'duplicate');
    endRun(step, run, 'duplicate');
  }
}

export function refuseIfOversized(step: Step, run: Run): void {
  let length = 0;
  for (const { output, answers } of step.flow.runs) {
    length += (output?.length ?? 0) + (answers?.reduce((sum, { value }) => sum + value.length, 0) ?? 0);
  }
  if (length * 6 < MAX_FLOW_BYTES || Buffer.byteLength(JSON.stringify(step.flow)) <= MAX_FLOW_BYTES) return;
  run.output = run.answers = undefined;
  const message = `The outputs and awaited results of one event may total ${MAX_FLOW_BYTES} bytes.`;
  abortExecution(step, run, 'failed');
  giveUp(step, run, permanent('RESULT_TOO_LARGE', message));
}

function fail(step: Step, run: Run, error: ReachError, manual: boolean | undefined): void {
  const { flow, nowMs, random } = step;
  const plan = flow.plans[run.plan]!;
  run.attempts++;
  run.attemptMs = undefined;
  if (manual) return endRun(step, run, 'manual', error);
  const hasTime = (flow.runMs ?? 0) < deadlineOf(termsOf(flow));
  const mayRetry = error.retryable || anotherMayDo(run, error);
  if (!mayRetry || !hasTime || run.attempts >= maxAttemptsOf(plan)) return giveUp(step, run, error);
  enter(step, run, 'pending');
  vacate(step, run, 'failed', error);
  run.error = error;
  const askedMs = Math.min((error.retryAfterMs ?? 0) * (1 + (JITTER / 2) * random), step.maxRetryAfterMs);
  const delayMs = Math.ceil(Math.max(backoffMs(plan, run.attempts, random), askedMs));
  if (delayMs > 0) run.hold = { reason: 'retry', target: run.agent || undefined, since: nowMs, until: nowMs + delayMs };
}

function leaveQueue(flow: Flow, { agent, since }: Run, startedAt: number): void {
  addSpan(flow, { kind: 'queue', name: agent, agent, startedAt: since, endedAt: Math.max(since, startedAt) });
}

function book(flow: Flow, run: Run, outcome: Outcome): void {
  const { result, startedAt, endedAt, runMs } = outcome;
  const { agent } = run;
  if (run.state === 'queued') leaveQueue(flow, run, startedAt);
  const error = 'error' in result ? result.error : undefined;
  addSpan(flow, {
    kind: 'run',
    name: agent,
    agent,
    attempt: run.attempts + 1,
    startedAt,
    endedAt,
    status: result.kind,
    error,
  });
  if (outcome.spans) for (const span of outcome.spans) addSpan(flow, span);
  if (runMs > 0) {
    flow.runMs = Math.max(flow.runMs ?? 0, (run.baseMs ?? 0) + runMs);
    if (result.kind === 'suspended') run.attemptMs = (run.attemptMs ?? 0) + runMs;
  }
  if (run.offer?.award) {
    run.offer.award.runMs += runMs;
    run.offer.award.costMicroUsd += outcome.costMicroUsd ?? 0;
  }
  if (outcome.toolCalls) flow.toolCalls = (flow.toolCalls ?? 0) + outcome.toolCalls;
  if (outcome.tokens) flow.tokens = (flow.tokens ?? 0) + outcome.tokens;
  if (outcome.costMicroUsd) flow.costMicroUsd = (flow.costMicroUsd ?? 0) + outcome.costMicroUsd;
  if (outcome.iterations) run.iterations = (run.iterations ?? 0) + outcome.iterations;
}
