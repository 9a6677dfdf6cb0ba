import type { Usage } from '#events';
import { failed, timedOut } from './failure.js';
import type { SendOptions } from './port.js';

/** One listener a signal, however many calls share it: an EventTarget walks its listeners on every change. */
const callsBySignal = new WeakMap<AbortSignal, Set<Call>>();

function callsOf(signal: AbortSignal): Set<Call> {
  const known = callsBySignal.get(signal);
  if (known) return known;
  const calls = new Set<Call>();
  callsBySignal.set(signal, calls);
  signal.addEventListener('abort', () => calls.forEach((call) => call.cancel()));
  return calls;
}

/** One send: its time limit, how far it got, and whether it may have taken effect. */
export class Call {
  stage = 'connect';
  /** False only while there is proof that the downstream did nothing. */
  maybeApplied = false;
  /** The downstream has reported success, whatever becomes of the rest of its answer. */
  succeeded = false;
  usage?: Usage;
  /** The data to answer with if time runs out. */
  lastResort?: () => unknown;
  /** Why the call ended early. */
  stopped?: Error;
  /** Ends the I/O that is under way. */
  onStop?: (reason: Error) => void;
  private readonly startedAt = performance.now();
  private controller?: AbortController;
  private reject?: (reason: Error) => void;

  /** A call with a parent is one request among several that the parent makes. */
  constructor(
    readonly options: SendOptions,
    private readonly parent?: Call,
  ) {}

  get usedMs(): number {
    return Math.round(performance.now() - this.startedAt);
  }

  get remainingMs(): number {
    return Math.max(1, this.options.timeoutMs - this.usedMs);
  }

  /** Made on demand, because most calls never need one. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.stopped) this.controller.abort(this.stopped);
    return this.controller.signal;
  }

  /** Throws once the call has stopped: its caller may have been told that nothing was sent. */
  commit(): void {
    if (this.stopped) throw this.stopped;
    this.parent?.commit();
    this.stage = 'request';
    this.maybeApplied = true;
  }

  stop(reason: Error): void {
    if (this.stopped) return;
    this.stopped = reason;
    this.reject?.(reason);
    this.onStop?.(reason);
    this.controller?.abort(reason);
  }

  cancel(): void {
    this.stop(failed('The call was cancelled.', true, { code: 'CANCELLED' }));
  }

  /** Settles with the work, or when the call stops, whichever is first. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    const { signal, timeoutMs } = this.options;
    if (signal?.aborted) this.cancel();
    if (timeoutMs <= 0) this.expire();
    if (this.stopped) throw this.stopped;
    const siblings = signal && callsOf(signal).add(this);
    const timer = setTimeout(() => this.expire(), timeoutMs);
    try {
      return await new Promise<T>((resolve, reject) => {
        this.reject = reject;
        work().then(resolve, reject);
      });
    } finally {
      clearTimeout(timer);
      siblings?.delete(this);
    }
  }

  /** Also for a server that enforces the same limit and reports it first. */
  expire(): void {
    this.stop(timedOut(this.stage, this.options.timeoutMs, this.usedMs));
  }
}

/** Runs work that is not a tool's call, such as a probe, under a limit of its own. */
export function runLimited<T>(options: SendOptions, work: (call: Call) => Promise<T>): Promise<T> {
  const call = new Call(options);
  return call.run(() => work(call));
}
