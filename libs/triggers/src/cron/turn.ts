import type { CronTrigger } from '#config';
import { canonicalJson, digest } from '#json';
import { contentOf } from '../content.js';
import type { Signal } from '../mapping.js';
import { Interval, intervalMsOf } from './interval.js';
import { Schedule } from './schedule.js';
import type { Ticks } from './ticks.js';

/** What the replicas share about one cron trigger. */
export interface CronMark {
  /** Digests of the version in force: of all of it, and of its schedule and zone. */
  version: string;
  timing: string;
  /** When that schedule came into force, which is where an interval counts from. */
  sinceMs: number;
  /** Every tick up to this moment has been dealt with. */
  throughMs: number;
}

export interface Turn {
  ticks: number[];
  mark: CronMark;
}

/** A replica takes a turn at least this often, which shows that its version is still wanted. */
export const TURN_EVERY_MS = 5000;
const ABANDONED_MS = 6 * TURN_EVERY_MS;
/** A tick that a running replica gets to within this time is late, not missed. */
const LATE_MS = 60_000;
/** A tick this shortly before a replica started may be one that another was about to send. */
const HANDOVER_MS = 2000;
const DEFAULT_CATCH_UP = 1;

/** Decides what one replica sends when it holds the lock on a trigger's mark. */
export class Turns {
  private readonly ticksSince: (sinceMs: number) => Ticks;
  private readonly version: string;
  private readonly timing: string;

  constructor(private readonly trigger: CronTrigger) {
    const everyMs = intervalMsOf(trigger.schedule);
    const schedule = everyMs ? undefined : new Schedule(trigger.schedule, trigger.timezone);
    this.ticksSince = (sinceMs) => schedule ?? new Interval(everyMs!, sinceMs);
    this.version = digest(canonicalJson(trigger));
    this.timing = digest(trigger.schedule, trigger.timezone ?? 'UTC');
  }

  /** A new trigger has no past to catch up on. */
  markAt(throughMs: number, sinceMs = 0): CronMark {
    return { version: this.version, timing: this.timing, sinceMs, throughMs };
  }

  nextTick({ sinceMs, throughMs }: CronMark): number {
    return this.ticksSince(sinceMs).next(throughMs);
  }

  /**
   * `firstTurnMs` is unset on a replica's first turn, with which its version takes over. A replica that another version
   * has taken over from gets no turn, until no replica runs that one any more.
   */
  take(mark: CronMark, nowMs: number, firstTurnMs: number | undefined): Turn | undefined {
    const { throughMs } = mark;
    const superseded = mark.version !== this.version && firstTurnMs !== undefined;
    if (superseded && nowMs - throughMs < ABANDONED_MS) return undefined;
    const missedThroughMs = Math.max(throughMs, nowMs - LATE_MS, (firstTurnMs ?? nowMs) - HANDOVER_MS);
    const isSameTiming = mark.timing === this.timing;
    const catchUp = isSameTiming ? (this.trigger.catchUp ?? DEFAULT_CATCH_UP) : 0;
    const sinceMs = isSameTiming ? mark.sinceMs : nowMs;
    const schedule = this.ticksSince(sinceMs);
    const missed = schedule.latest(throughMs, missedThroughMs, catchUp);
    const due = schedule.latest(missedThroughMs, nowMs, Infinity);
    return { ticks: [...missed, ...due], mark: this.markAt(Math.max(throughMs, nowMs), sinceMs) };
  }
}

export function tickSignal({ triggerId, payload = {} }: CronTrigger, tickMs: number): Signal {
  const at = new Date(tickMs).toISOString();
  return {
    bizKey: `${triggerId}:${at}`,
    headers: {},
    origin: { at },
    bytes: () => Buffer.from(canonicalJson(payload)),
    read: (limits) => ({ content: contentOf(payload, limits), fields: { occurredAt: tickMs } }),
  };
}

/** The time between two of its ticks, which says how soon a source's pages go stale. */
export function intervalSecOf(trigger: CronTrigger): number {
  const turns = new Turns(trigger);
  const firstMs = turns.nextTick(turns.markAt(0));
  return (turns.nextTick(turns.markAt(firstMs)) - firstMs) / 1000;
}
