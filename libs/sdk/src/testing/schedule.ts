import { permanent, type ReachError, type ReachEvent } from '#events';
import { parseJson, stringifyJson, type JsonText } from '#json';
import { compileMatch, matchProblems } from '#match';
import type { Ask } from '#runtime';
import type { EventMatch } from '../types.js';

export interface Arrival {
  event: ReachEvent;
  atMs: number;
}

interface Due {
  ask: number;
  atMs: number;
  value?: JsonText;
  arrival?: Arrival;
}

interface Waiter extends Due {
  accepts?(event: ReachEvent): boolean;
}

/** Sleeps and waits, on a clock that jumps to the next of them whenever the executor has nothing else to do. */
export class Schedule {
  nowMs = 0;
  private waiters: Waiter[] = [];

  constructor(
    private readonly event: ReachEvent,
    private arrivals: Arrival[],
  ) {
    arrivals.sort((a, b) => a.atMs - b.atMs);
  }

  sleep(ask: number, ms: number): ReachError | undefined {
    if (!Number.isFinite(ms)) return invalid('sleep needs a number of milliseconds.', 'ms');
    this.waiters.push({ ask, atMs: this.nowMs + Math.max(0, ms) });
    return undefined;
  }

  wait(ask: number, { match: text, timeoutMs = Infinity }: Extract<Ask, { op: 'wait' }>): ReachError | undefined {
    const { correlationId, bizKey, ...match } = parseJson(text) as EventMatch;
    const [problem] = matchProblems(match);
    if (problem) return invalid(`${problem.path.join('.')}: ${problem.message}`, 'match');
    const own = this.event.correlationId ? { correlationId: this.event.correlationId } : { bizKey: this.event.bizKey };
    const scope = Object.entries((correlationId ?? bizKey) == null ? own : { correlationId, bizKey }).flatMap(
      ([name, value]) => (value == null ? [] : [[name, String(value)]]),
    );
    if (scope.length === 0) return invalid('waitForEvent needs a correlationId or a bizKey.', 'match');
    const accepts = compileMatch({ ...match, ...Object.fromEntries(scope) });
    this.waiters.push({ ask, atMs: this.nowMs + timeoutMs, value: 'null', accepts });
    return undefined;
  }

  /** The sleep or wait that ends first. Undefined if none ever will. */
  next(): Due | undefined {
    const [due] = this.waiters.map((waiter) => this.dueOf(waiter)).sort((a, b) => a.atMs - b.atMs);
    if (!due || due.atMs === Infinity) return undefined;
    this.waiters = this.waiters.filter(({ ask }) => ask !== due.ask);
    this.arrivals = this.arrivals.filter((arrival) => arrival !== due.arrival);
    this.nowMs = Math.max(this.nowMs, due.atMs);
    return due;
  }

  private dueOf(waiter: Waiter): Due {
    const arrival = this.arrivals.find(({ event, atMs }) => atMs <= waiter.atMs && waiter.accepts?.(event));
    return arrival ? { ask: waiter.ask, atMs: arrival.atMs, value: stringifyJson(arrival.event), arrival } : waiter;
  }
}

function invalid(message: string, field: string): ReachError {
  return permanent('INVALID_ARGUMENTS', message, { stage: 'validate', field });
}
