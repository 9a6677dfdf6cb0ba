import type { ReachError, ReachEvent } from '#events';
import { parseJson, stringifyJson } from '#json';
import type { AgentExecutor, BidContext, ExecutionResult, RunContext } from '#sdk';
import { contextFor } from './context.js';
import { current, type Current } from './current.js';
import type { Answer, Ask, Ending, Job, ToHost } from './protocol.js';

/** Where the running code stands: in which invocation, and in which of its steps, innermost last. */
export interface Within extends Current {
  invocation: Invocation;
  steps: readonly string[];
}

interface OpenAsk {
  op: Ask['op'];
  steps: readonly string[];
  pending: boolean;
  resolve(answer: Answer): void;
}

/** What `ctx` throws. The run fails with the platform's error, retryable or not as that says. */
export class ReachFailure extends Error {
  override readonly name = 'ReachFailure';
  readonly code: string;

  constructor(readonly error: ReachError) {
    super(error.message);
    this.code = error.code;
  }
}

/** One call of an executor's `handle`. */
export class Invocation {
  private over = false;
  private readonly asks = new Map<number, OpenAsk>();
  private readonly runningSteps = new Set<string>();
  private lastAsk = 0;
  private heard = 0;
  private idleCheck = false;
  private controller: AbortController | undefined;
  private abortedWith: ReachFailure | undefined;
  private readonly ctx: RunContext = contextFor(this);

  constructor(
    readonly slot: number,
    readonly job: Job,
    private readonly send: (message: ToHost) => void,
  ) {}

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.abortedWith) this.controller.abort(this.abortedWith);
    return this.controller.signal;
  }

  start(executor: AgentExecutor | undefined): void {
    const within: Within = { ctx: this.ctx, invocation: this, steps: [] };
    void current.run(within, async () => {
      try {
        if (!executor) throw new Error(`The executor files no longer define "${this.job.agent}".`);
        const event = this.job.event as ReachEvent;
        event.payload = parseJson(this.job.payload) as ReachEvent['payload'];
        if (this.job.isBid)
          this.end(endingOf({ success: true, output: await executor.bid?.(event, this.ctx as BidContext) }));
        else this.end(endingOf(await executor.handle(event, this.ctx)));
      } catch (error) {
        this.fail(error);
      }
    });
  }

  /** False if it had already ended. */
  fail(thrown: unknown): boolean {
    const message = thrown instanceof Error ? `${thrown.name}: ${thrown.message}` : String(thrown);
    const stack = thrown instanceof Error && !(thrown instanceof ReachFailure) ? thrown.stack : undefined;
    if (stack)
      this.tell({
        op: 'log',
        level: 'warn',
        message: 'The executor threw',
        fields: JSON.stringify({ stack: stack.slice(stack.indexOf('\n    at ') + 1) }),
      });
    return this.end({
      kind: 'failed',
      error: thrown instanceof ReachFailure ? thrown.error : { code: 'EXECUTOR_THREW', message, retryable: true },
    });
  }

  /** Once it is over, the promise never settles: code that loops on failed calls stops, rather than spins. */
  ask(what: Ask): Promise<Answer> {
    const steps = this.steps();
    return new Promise((resolve, reject) => {
      if (this.over) return;
      const ask = ++this.lastAsk;
      what.scope = steps.at(-1);
      this.asks.set(ask, {
        op: what.op,
        steps,
        pending: false,
        resolve: (answer) => (answer.error ? reject(new ReachFailure(answer.error)) : resolve(answer)),
      });
      this.send({ type: 'ask', slot: this.slot, ask, what });
    });
  }

  /** An ask that needs no answer. */
  tell(what: Ask): void {
    if (!this.over) this.send({ type: 'ask', slot: this.slot, ask: 0, what });
  }

  async runStep<T>(key: string, work: () => T | Promise<T>): Promise<T> {
    const within: Within = { ctx: this.ctx, invocation: this, steps: [...this.steps(), key] };
    this.runningSteps.add(key);
    try {
      return await current.run(within, work);
    } finally {
      this.runningSteps.delete(key);
    }
  }

  answer(ask: number, answer: Answer): void {
    const open = this.asks.get(ask);
    this.heard++;
    if (!open) return;
    if (answer.pending) open.pending = true;
    else {
      this.asks.delete(ask);
      open.resolve(answer);
    }
    this.watchForIdle();
  }

  abort(reason: ReachError): void {
    this.over = true;
    this.abortedWith = new ReachFailure(reason);
    this.controller?.abort(this.abortedWith);
    // A suspended run's code must not go on: it is run again from the start.
    if (reason.code === 'SUSPENDED') return;
    const value = JSON.stringify({ success: false, error: reason, costTimeMs: 0 });
    for (const { op, resolve } of this.asks.values()) if (op === 'call') resolve({ value });
  }

  private steps(): readonly string[] {
    const within = current.getStore() as Within | undefined;
    return within?.invocation === this ? within.steps : [];
  }

  private end(ending: Ending): boolean {
    if (this.over) return false;
    this.over = true;
    this.send({ type: 'end', slot: this.slot, ending });
    return true;
  }

  /** Idle means that every ask is pending, and every running step is waiting for one of them. */
  private watchForIdle(): void {
    if (this.idleCheck || this.asks.size === 0) return;
    this.idleCheck = true;
    setImmediate(() => {
      this.idleCheck = false;
      const asks = [...this.asks.values()];
      if (this.over || asks.length === 0 || !asks.every(({ pending }) => pending)) return;
      const blocked = new Set(asks.flatMap(({ steps }) => steps));
      if ([...this.runningSteps].every((key) => blocked.has(key)))
        this.send({ type: 'idle', slot: this.slot, heard: this.heard });
    });
  }
}

function endingOf(result: ExecutionResult | undefined): Ending {
  const invalid = (message: string): Ending => ({
    kind: 'failed',
    error: { code: 'INVALID_RESULT', message, retryable: false },
  });
  if (typeof result?.success !== 'boolean')
    return invalid('handle() must return an object with success: true or false.');
  const { success, output, error, retryable, resourceChanges } = result;
  try {
    const { code, message } = (error ?? {}) as Partial<ReachError>;
    const isReachError = typeof code === 'string' && typeof message === 'string' && !(error instanceof Error);
    return {
      kind: 'returned',
      success,
      output: output === undefined ? undefined : stringifyJson(output),
      error:
        error == null
          ? undefined
          : isReachError
            ? (JSON.parse(stringifyJson(error)) as ReachError)
            : String(message ?? error),
      changes: resourceChanges == null ? undefined : JSON.parse(stringifyJson(resourceChanges)),
      retryable: typeof retryable === 'boolean' ? retryable : undefined,
    };
  } catch (cause) {
    return invalid(`The result is not JSON: ${(cause as Error).message}`);
  }
}
