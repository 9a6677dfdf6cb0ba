import { budgetOf, deadlineOf, outOfTime, RunClock, timeLimit, type Budget, type TimeLimit } from '#budgets';
import type { Delivery } from '#bus';
import { permanent, type ReachError } from '#events';
import { termsOf, type Outcome, type Result, type Run, type Task } from '#flows';
import type { Answer, Ask, Ending } from '#runtime';
import type { OpenSpan } from '#telemetry';
import { Asks } from './asks/asks.js';
import type { Agent } from './agent.js';
import type { Host } from './host.js';
import { jobFor } from './job.js';
import { resultOf } from './result.js';
import type { JobOwner, RunningJob } from './runner.js';
import { mayHideUnknownWrite, screen } from './screen.js';
import { catchUp, needsPermit, waitForTurn } from './starting.js';
import { Tenure } from './tenure.js';

const SUSPENDED = permanent('SUSPENDED', 'The run is suspended, and will be resumed from the start of handle().');
const CANCELLED = permanent('CANCELLED', 'The event was cancelled.');
const TAKEN_AWAY = permanent('ABORTED', 'The run has ended or moved to another host.');

export function nameOfDispatch(id: string, run: number, epoch: number): string {
  return `${id}.${run}.${epoch}`;
}

/** One task on this host, from screening to its outcome. */
export class Execution implements JobOwner {
  readonly run: Run;
  readonly clock = new RunClock();
  /** An earlier execution may have saved or written something. */
  readonly mayHavePast: boolean;
  readonly tenure: Tenure;
  private state: 'screening' | 'asking' | 'running' | 'ending' | 'over' = 'screening';
  private startedAt = Date.now();
  private job: RunningJob | undefined;
  private asks: Asks | undefined;
  private span: OpenSpan | undefined;
  private knownBudget: Budget | undefined;

  constructor(
    readonly host: Host,
    readonly agent: Agent,
    readonly task: Task,
    delivery: Delivery,
    readonly name: string,
  ) {
    this.run = task.flow.runs[task.run]!;
    this.tenure = new Tenure(host, task, delivery);
    this.mayHavePast = this.run.epoch > 1 || delivery.redelivered;
  }

  get budget(): Budget {
    return (this.knownBudget ??= budgetOf(termsOf(this.task.flow)));
  }

  /** Its event and those that it follows from. */
  get family(): string[] {
    const { id, lineage } = this.task.flow;
    return lineage ? [id, ...lineage.ancestors] : [id];
  }

  get trace(): string | undefined {
    return this.span?.traceparent ?? this.task.flow.trace;
  }

  timeLeft(nowMs = performance.now()): TimeLimit {
    const elapsedMs = this.clock.elapsedMs(nowMs);
    const { timeoutMs, attemptMs = 0, baseMs = 0 } = this.run;
    return timeLimit(
      { timeoutMs, usedMs: attemptMs + elapsedMs },
      { deadlineMs: deadlineOf(termsOf(this.task.flow)), usedMs: baseMs + elapsedMs },
    );
  }

  begin(): void {
    const learning = catchUp(this);
    if (learning) void learning.then(() => this.screen());
    else this.screen();
  }

  /** The ledger has confirmed that it is this run's turn, and that no other host has it. */
  permit(): void {
    if (this.state === 'asking') this.start();
  }

  check(nowMs: number): void {
    if (this.state === 'running') {
      const time = this.timeLeft(nowMs);
      if (time.leftMs <= 0 && !this.asks?.isBusy) return this.fail(outOfTime(time, { stage: 'handle' }));
    }
    if (this.tenure.isLeaseDue(nowMs, this.asks?.spans.changed)) this.lease(nowMs);
  }

  started(): void {
    this.clock.start(performance.now());
  }

  ask(what: Ask, answer: (answer: Answer) => void): void {
    if (this.state === 'running') (this.asks ??= new Asks(this)).take(what, answer);
  }

  idle(): void {
    if (this.state === 'running' && !this.asks!.waits.answerNext())
      this.stop({ kind: 'suspended', waits: [] }, SUSPENDED);
  }

  ended(ending: Ending): void {
    this.stop(
      resultOf(ending, this.asks?.calls.lastFailure, this.host.platform.settings.limits.resultBytes),
      TAKEN_AWAY,
    );
  }

  lost(suspect: boolean): void {
    this.stop({ kind: 'released', suspect: suspect || undefined }, TAKEN_AWAY);
  }

  credit(ms: number): void {
    this.clock.credit(ms, performance.now());
  }

  fail(error: ReachError): void {
    this.stop({ kind: 'failed', error }, error);
  }

  /** Stops the executor, and reports once the calls under way have been seen through, since one may change the result. */
  stop(result: Result, reason: ReachError): void {
    if (this.state !== 'running') return;
    this.job?.abort(reason);
    this.clock.pause(performance.now());
    this.conclude(result);
  }

  private conclude(result: Result): void {
    this.state = 'ending';
    if (result.kind !== 'held' && mayHideUnknownWrite(this)) this.asks ??= new Asks(this);
    if (!this.asks) return this.report(result);
    this.host.platform.inBackground(
      'end a run',
      this.asks.conclude(result).then((final) => this.report(final)),
    );
  }

  cancel(): void {
    this.abandon({ kind: 'cancelled' }, CANCELLED);
  }

  /** The ledger ignores this if the run is no longer this host's. */
  handBack(): void {
    this.abandon({ kind: 'released' }, TAKEN_AWAY);
  }

  /** Another execution speaks for the run, or has ended it. A report would only set one more copy going. */
  fenced(): void {
    this.abandon(this.tenure.isAwaited ? { kind: 'released' } : undefined, TAKEN_AWAY);
  }

  private abandon(result: Result | undefined, reason: ReachError): void {
    this.job?.abort(reason);
    this.asks?.withdraw();
    this.report(result);
  }

  private screen(): void {
    if (this.state !== 'screening') return;
    const { host, task } = this;
    // A replay comes after any cancellation that this host remembers.
    if (host.cancelled.size > 0 && !task.flow.generation && this.family.some((id) => host.cancelled.has(id)))
      return this.cancel();
    const refusal = screen(host, this.agent, task, this.startedAt);
    if (refusal) return this.conclude(refusal);
    const perSec = host.platform.settings.agents[this.run.agent]?.rateLimitPerSec;
    if (perSec === undefined) this.takeUp();
    else void this.awaitTurn(perSec);
  }

  private async awaitTurn(perSec: number): Promise<void> {
    const putOff = await waitForTurn(this, perSec);
    if (putOff) return this.report(putOff);
    this.startedAt = Date.now();
    if (this.state === 'screening') this.takeUp();
  }

  private takeUp(): void {
    if (!needsPermit(this)) return this.start();
    this.state = 'asking';
    this.lease(performance.now());
  }

  private start(): void {
    this.state = 'running';
    this.span = this.host.platform.tracer?.run(this.task.flow, this.run);
    this.tenure.started();
    const time = this.timeLeft();
    if (time.leftMs <= 0) return this.fail(outOfTime(time, { stage: 'queue' }));
    this.job = this.agent.runner.start(jobFor(this.task, this.budget), this);
  }

  private lease(nowMs: number): void {
    if (this.state === 'screening' || !this.host.platform.bus.available) return;
    const ask = this.state === 'asking' || undefined;
    this.tenure.lease(nowMs, { startedAt: this.startedAt, spans: this.asks?.spans.take(), ask });
  }

  private report(result: Result | undefined): void {
    if (this.state === 'over') return;
    this.state = 'over';
    this.span?.end(result?.kind, result?.kind === 'failed' ? result.error : undefined);
    const sent = result ? this.tenure.report(this.outcomeOf(result)) : Promise.resolve();
    this.host.finished(this, sent);
  }

  private outcomeOf(result: Result): Outcome {
    const { platform, address } = this.host;
    const outcome: Outcome = {
      kind: 'outcome',
      run: this.task.run,
      epoch: this.run.epoch,
      host: address,
      result,
      startedAt: this.startedAt,
      endedAt: Date.now(),
      runMs: Math.round(this.clock.elapsedMs(performance.now())),
    };
    if (this.run.lanes && result.kind === 'succeeded') outcome.ticket = this.host.handOvers.ticketFor(this.agent);
    this.asks?.account(outcome);
    if (this.job || result.kind === 'failed')
      platform.counts.agent(this.agent.info.name).add(outcome.runMs, result.kind === 'failed');
    return outcome;
  }
}
