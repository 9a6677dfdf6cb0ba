import { budgetExceeded } from '#budgets';
import type { Answered, Request } from '#calls';
import { permanent, retryable, type ReachError } from '#events';
import type { Outcome, Result } from '#flows';
import type { JsonText } from '#json';
import type { Sent } from '#platform';
import type { Answer, Ask } from '#runtime';
import { deferred, reportFailure, type Deferred } from '#support';
import type { Hide } from '#telemetry';
import type { Execution } from '../execution.js';
import { mayHideUnknownWrite } from '../screen.js';
import { Calls } from './calls.js';
import { Commons } from './commons.js';
import { Counts } from './counts.js';
import { Definitions } from './definitions.js';
import { Directory } from './directory.js';
import { Emits } from './emits.js';
import { Memory } from './memory.js';
import { streamChunk, writeLog } from './output.js';
import { Spans } from './spans.js';
import { Steps } from './steps.js';
import { Waits } from './waits.js';

/** However cheap each is, a loop of them must end. */
const MAX_ASKS = 100_000;

/** Thrown through an ask's handler when the run has been stopped, so that no answer is given. */
export class Stopped extends Error {}

/** Serves what one execution asks of `ctx`. */
export class Asks {
  readonly spans: Spans;
  private readonly hide: Hide;
  readonly memory: Memory = new Memory(this);
  readonly counts: Counts = new Counts(this);
  readonly calls: Calls = new Calls(this);
  readonly steps: Steps = new Steps(this);
  readonly waits: Waits = new Waits(this);
  readonly definitions: Definitions = new Definitions(this);
  private readonly emits: Emits = new Emits(this);
  private directory: Directory | undefined;
  private commons: Commons | undefined;
  private readonly sent = new Map<Sent, boolean>();
  private taken = 0;
  private open = 0;
  private settled: Deferred<void> | undefined;
  /** A result that stands whatever the executor returns. */
  private forced: Result | undefined;
  /** The write of the last chunk, which the result must not overtake. */
  private streamed: Promise<void> | undefined;

  constructor(readonly execution: Execution) {
    this.hide = execution.host.platform.mask.within(execution.task.payload);
    this.spans = new Spans(execution.run.agent, this.hide);
  }

  get isBusy(): boolean {
    return this.open > 0;
  }

  take(what: Ask, answer: (answer: Answer) => void): void {
    if (what.op === 'log' || what.op === 'stream') return this.pass(what);
    if (++this.taken > MAX_ASKS) {
      return this.execution.fail(
        budgetExceeded('loop', 'calls to ctx', { limit: MAX_ASKS, used: MAX_ASKS, stage: what.op }),
      );
    }
    this.open++;
    void this.serve(what, answer).then(
      (given) => this.close(() => given && answer(given)),
      (error: unknown) =>
        this.close(() => {
          if (error instanceof Stopped) return;
          if (!this.execution.host.platform.closing.aborted) reportFailure(`serve ctx (${what.op})`, error);
          answer({ error: retryable('HOST_FAILED', `The host could not serve ${what.op}; its log says why.`) });
        }),
    );
  }

  /** Asks the proxy. The run's clock is charged only what the tool itself took. `droppable` if nothing rests on its reply. */
  async request(request: Request, body?: JsonText, droppable = false): Promise<Answered> {
    const { host, task } = this.execution;
    const sent = host.proxy.send(request, task.grant, body);
    this.sent.set(sent, droppable);
    const answered = await this.offTheClock(sent.answer, (got) =>
      got?.reply.kind === 'result' ? got.reply.costMs : 0,
    );
    const withdrawn = !this.sent.delete(sent);
    if (answered?.reply.kind === 'fenced') this.execution.fenced();
    else if (answered) return answered;
    // No proxy is there, which is not the agent's failure.
    else if (!withdrawn) this.force({ kind: 'released' }, retryable('PROXY_UNAVAILABLE', 'No tool-proxy answered.'));
    throw new Stopped();
  }

  async offTheClock<T>(waiting: Promise<T>, costOf?: (value: T) => number): Promise<T> {
    const { clock } = this.execution;
    const beforeMs = clock.pause(performance.now());
    let costMs = 0;
    try {
      const value = await waiting;
      costMs = costOf?.(value) ?? 0;
      return value;
    } finally {
      clock.resume(performance.now(), beforeMs + costMs);
    }
  }

  /** Ends the run with this result, also if the executor has already returned. A call for a person outranks the rest. */
  force(result: Result, reason: ReachError): void {
    if (!this.forced || (result.kind === 'failed' && result.manual)) this.forced = result;
    this.execution.stop(result, reason);
  }

  halt(error: ReachError, manual?: true): never {
    this.force({ kind: 'failed', error, manual }, error);
    throw new Stopped();
  }

  withdraw(onlyDroppable = false): void {
    for (const [sent, droppable] of this.sent) {
      if (onlyDroppable && !droppable) continue;
      this.sent.delete(sent);
      sent.withdraw();
    }
  }

  /** The result to report, once every ask has been seen through. */
  async conclude(result: Result): Promise<Result> {
    this.withdraw(true);
    if (this.open > 0) await (this.settled = deferred()).promise;
    let final = this.forced ?? this.waits.amend(result);
    if (final.kind === 'suspended' || final.kind === 'held') {
      await this.memory.save().catch(() => undefined);
      final = this.forced ?? final;
    } else if (final.kind !== 'released' && final.kind !== 'duplicate' && !(final.kind === 'failed' && final.manual)) {
      if (this.memory.unread && mayHideUnknownWrite(this.execution)) await this.memory.recall().catch(() => undefined);
      final = this.forced ?? final;
      const toolId = this.memory.unrepeatedUnknownWrite();
      const message = `An earlier execution sent a write to ${toolId} whose outcome is unknown.`;
      if (toolId)
        final = {
          kind: 'failed',
          manual: true,
          error: permanent('OUTCOME_UNKNOWN', message, { stage: 'journal', toolId }),
        };
    }
    if (final.kind !== 'succeeded') await this.counts.share();
    if (this.streamed) await this.streamed.catch(() => undefined);
    return final;
  }

  account(outcome: Outcome): void {
    outcome.spans = this.spans.closed(outcome.endedAt);
    this.counts.account(outcome);
  }

  private pass(what: Extract<Ask, { op: 'log' | 'stream' }>): void {
    if (what.op === 'log') writeLog(this.execution, what, this.hide);
    else this.streamed = streamChunk(this.execution, what, this.hide) ?? this.streamed;
  }

  private close(finish: () => void): void {
    finish();
    if (--this.open === 0) this.settled?.resolve();
  }

  /** Undefined where the answer has been put off. */
  private async serve(
    what: Exclude<Ask, { op: 'log' | 'stream' }>,
    answer: (answer: Answer) => void,
  ): Promise<Answer | undefined> {
    if (this.memory.unread) await this.memory.recall();
    switch (what.op) {
      case 'call':
        return this.calls.call(what, answer);
      case 'definitions':
        return this.definitions.list(what);
      case 'step':
        return this.steps.begin(what);
      case 'step-done':
      case 'step-failed':
        return this.steps.end(what);
      case 'iterate':
        return this.steps.iterate(what);
      case 'session-get':
      case 'session-set':
        return this.steps.session(what);
      case 'directory':
      case 'rate':
        return (this.directory ??= new Directory(this)).serve(what);
      case 'consult':
      case 'record':
      case 'release':
        return (this.commons ??= new Commons(this)).serve(what);
      case 'emit':
        return this.emits.emit(what);
      default:
        return this.waits.begin(what, answer);
    }
  }
}
