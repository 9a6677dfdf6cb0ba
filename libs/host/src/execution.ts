import {
  budgetOf,
  deadlineOf,
  maxIterationsOf,
  outOfTime,
  RunClock,
  timeLimit,
  type Budget,
  type TimeLimit,
} from '#budgets';
import type { Delivery } from '#bus';
import { permanent, type ReachError } from '#events';
import {
  encodeInput,
  gateOf,
  holdsClaim,
  termsOf,
  TOPICS,
  toLedger,
  type Input,
  type Outcome,
  type Result,
  type Run,
  type Task,
} from '#flows';
import { HOT, takeTurn } from '#platform';
import type { Answer, Ask, Ending } from '#runtime';
import { sleep } from '#support';
import type { OpenSpan } from '#telemetry';
import { Asks } from './asks/asks.js';
import type { Agent, Host } from './host.js';
import { resultOf } from './result.js';
import type { JobOwner, RunningJob } from './runner.js';
import { mayHideUnknownWrite, screen } from './screen.js';

/** A run still going after this takes a lease, which frees its offset. The lease is renewed as it makes progress. */
const LEASE_AFTER_MS = 1000;
/** Renewing a lease that has not changed finds out whether the run was taken away unheard. */
const RENEW_MS = 30_000;
/** A run whose turn under its agent's rate is further off than this is parked until then. */
const MAX_TURN_WAIT_MS = 500;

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
  offsetFreed = false;
  private state: 'screening' | 'asking' | 'running' | 'ending' | 'over' = 'screening';
  private readonly deliveries: Delivery[];
  private startedAt = Date.now();
  private renewAt = performance.now() + LEASE_AFTER_MS;
  private leases = 0;
  /** The ledger has dispatched this run, in this task or in a twin of it, and waits to hear of it. */
  private parked: boolean;
  private leasedAt = 0;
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
    this.deliveries = [delivery];
    this.parked = task.flow.parked === true;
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
    const { gates, platform, cancelled } = this.host;
    const refreshed = gates.refresh();
    // A task that was queued before this host came may belong to an event whose cancellation it never heard of.
    if (this.deliveries[0]!.redelivered) {
      const { family } = this;
      void Promise.all([platform.hot.get(family.map(HOT.cancelled)), refreshed]).then(([marks]) => {
        for (const id of family.filter((_id, index) => marks[index])) cancelled.set(id, true);
        this.screen();
      });
    } else if (gates.isFresh) this.screen();
    else void refreshed.then(() => this.screen());
  }

  /** The ledger has confirmed that it is this run's turn, and that no other host has it. */
  permit(): void {
    if (this.state === 'asking') this.start();
  }

  /** The bus delivered the same task again. */
  adopt(delivery: Delivery, { flow }: Task): void {
    this.parked ||= flow.parked === true;
    if (this.offsetFreed) delivery.ack();
    else this.deliveries.push(delivery);
  }

  check(nowMs: number): void {
    if (this.state === 'running') {
      const time = this.timeLeft(nowMs);
      if (time.leftMs <= 0 && !this.asks?.isBusy) return this.fail(outOfTime(time, { stage: 'handle' }));
    }
    if (
      nowMs >= this.renewAt ||
      (this.leases > 0 && this.asks?.spans.changed && nowMs >= this.leasedAt + LEASE_AFTER_MS)
    )
      this.lease(nowMs);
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
    this.abandon(
      this.leases > 0 || this.parked !== !!this.task.flow.parked ? { kind: 'released' } : undefined,
      TAKEN_AWAY,
    );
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
    const { agent } = this.run;
    const turn = await takeTurn(this.host.platform.hot, gateOf('agent', agent), perSec, MAX_TURN_WAIT_MS);
    if ('laterMs' in turn)
      return this.report({
        kind: 'suspended',
        waits: [{ kind: 'agent', key: 'turn', target: agent, ms: turn.laterMs }],
      });
    if (turn.waitMs > 0) await sleep(turn.waitMs);
    this.startedAt = Date.now();
    if (this.state === 'screening') this.takeUp();
  }

  private takeUp(): void {
    if (!this.run.lanes && !holdsClaim(this.run) && !this.mayBeAnothers()) return this.start();
    // A repeated task could otherwise run beside or after its successor, or the next holder of its claim.
    this.state = 'asking';
    this.lease(performance.now());
  }

  /** An award is taken back only from an agent that has been absent, which one that has just bid is not. */
  private mayBeAnothers(): boolean {
    if (!this.run.offer) return false;
    return this.deliveries[0]!.redelivered || Date.now() - this.run.since > this.host.platform.settings.leaseMs / 2;
  }

  private start(): void {
    const { flow, payload } = this.task;
    const { agent, attempts, plan, order } = this.run;
    this.state = 'running';
    this.span = this.host.platform.tracer?.run(flow, this.run);
    if (this.leases > 0) this.renewAt = performance.now() + RENEW_MS;
    const time = this.timeLeft();
    if (time.leftMs <= 0) return this.fail(outOfTime(time, { stage: 'queue' }));
    const previous = flow.runs
      .filter((other) => other.state === 'succeeded' && other.plan === plan && other.order < order)
      .map((other): [string, string | undefined] => [other.agent, other.output]);
    const job = {
      agent,
      event: flow.event,
      payload,
      attempt: attempts + 1,
      previous,
      need: this.run.offer?.need,
      maxIterations: maxIterationsOf(this.budget),
    };
    this.job = this.agent.runner.start(job, this);
  }

  private lease(nowMs: number): void {
    const { platform, address } = this.host;
    if (this.state === 'screening' || !platform.bus.available) return;
    const ask = this.state === 'asking' || undefined;
    const input: Input = {
      kind: 'lease',
      run: this.task.run,
      epoch: this.run.epoch,
      host: address,
      startedAt: this.startedAt,
      spans: this.asks?.spans.take(),
      ask,
    };
    const { flow, snapshot } = this.task;
    const sent = platform.send(
      toLedger({ id: flow.id, input, snapshot: this.parked || this.leases > 0 ? undefined : snapshot }),
    );
    this.renewAt = nowMs + (ask ? Math.min(LEASE_AFTER_MS * 2 ** (this.leases + 1), RENEW_MS) : RENEW_MS);
    this.leasedAt = nowMs;
    this.leases++;
    platform.inBackground(
      'take a lease',
      sent.then(() => this.freeOffset()),
    );
  }

  private report(result: Result | undefined): void {
    if (this.state === 'over') return;
    this.state = 'over';
    this.span?.end(result?.kind, result?.kind === 'failed' ? result.error : undefined);
    const sent = result ? this.publish(result) : Promise.resolve();
    sent.then(
      () => this.freeOffset(),
      () => undefined,
    );
    this.host.finished(this, sent);
  }

  private publish(result: Result): Promise<unknown> {
    const { platform, address } = this.host;
    const { flow, snapshot, run } = this.task;
    const input: Outcome = {
      kind: 'outcome',
      run,
      epoch: this.run.epoch,
      host: address,
      result,
      startedAt: this.startedAt,
      endedAt: Date.now(),
      runMs: Math.round(this.clock.elapsedMs(performance.now())),
    };
    this.asks?.account(input);
    if (this.job || result.kind === 'failed')
      platform.counts.agent(this.agent.info.name).add(input.runMs, result.kind === 'failed');
    if (this.parked || this.leases > 0) return platform.send(toLedger({ id: flow.id, input }));
    const outgoing = { topic: TOPICS.outcomes, message: encodeInput({ id: flow.id, input, snapshot }) };
    const isLast = result.kind === 'succeeded' && run === flow.runs.length - 1;
    return isLast && !flow.notify && !flow.lineage?.spawn ? platform.sendUnhurried(outgoing) : platform.send(outgoing);
  }

  private freeOffset(): void {
    this.offsetFreed = true;
    for (const delivery of this.deliveries) delivery.ack();
  }
}
