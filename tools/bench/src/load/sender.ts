import { once } from 'node:events';
import { Fifo, sleep } from '#support';
import { nowUs } from '../stats.js';
import { eventText, type Variation } from './events.js';
import type { Feed } from './feeds.js';
import type { Sink } from './sink.js';

export const STALL_MS = 120_000;
/** An open loop gives up once this much of its load is unhandled. */
const MAX_BEHIND_SEC = 1;

/** What is sent, and what must come of it. */
export interface Load {
  vary?(n: number): Variation;
  /** How often handlers must have succeeded, and the service been called, after so many events. */
  handled?(events: number): number;
  calls?(events: number): number;
  /** Unhandled events that are always allowed; default 1,000, or the last flood's pace. Above it, a second's worth. */
  ahead?: number;
}

export class Sender {
  sent = 0;
  /** Handled in the last second of the previous flood, so that the next need not work up to its pace again. */
  private lastSecond = 0;

  constructor(
    private readonly feed: Feed,
    private readonly sink: Sink,
    public load: Load,
  ) {}

  get due(): number {
    return this.load.handled?.(this.sent) ?? this.sent;
  }

  /** A closed loop, as fast as the system handles events, for a time or a count. */
  async flood({ seconds = Infinity, events = Infinity }: { seconds?: number; events?: number }): Promise<void> {
    const { feed, sink } = this;
    const endsAt = performance.now() + seconds * 1000;
    let last = this.sent + events;
    const recent = [sink.handled];
    const sampler = setInterval(() => recent.push(sink.handled) > 10 && recent.shift(), 100);
    const least = this.load.ahead ?? Math.max(1000, this.lastSecond);
    const isAhead = (): boolean => this.due - sink.handled >= Math.max(least, sink.handled - recent[0]!);
    let nextReport: Promise<unknown> | undefined;
    const report = (): Promise<unknown> =>
      once(sink, 'report', { signal: AbortSignal.timeout(STALL_MS) }).then(
        () => (nextReport = undefined),
        () => Promise.reject(new Error(`Handlers stopped at ${sink.handled} of ${this.due}.`)),
      );
    const drive = async (lane: number): Promise<void> => {
      while (this.sent < last && performance.now() < endsAt) {
        if (isAhead()) await (nextReport ??= report());
        else await this.send(Math.min(feed.batch, last - this.sent), lane);
      }
    };
    try {
      await Promise.all(Array.from({ length: feed.lanes }, (_, lane) => drive(lane)));
    } finally {
      last = 0;
      this.lastSecond = sink.handled - recent[0]!;
      clearInterval(sampler);
    }
  }

  /** An open loop: an event that finds no free lane waits with its clock running. False if the system fell behind. */
  async pace(perSec: number, seconds: number): Promise<boolean> {
    const free = Array.from({ length: this.feed.lanes }, (_, lane) => lane);
    const stamps = new Fifo<number>();
    const failures: unknown[] = [];
    const drive = async (lane: number): Promise<void> => {
      for (let sentUs; (sentUs = stamps.shift()) !== undefined;)
        await this.send(1, lane, sentUs).catch((error: unknown) => failures.push(error));
      free.push(lane);
    };
    const [startUs, handledBefore] = [nowUs(), this.sink.handled];
    let made = 0;
    const keepsUp = (): boolean => made - (this.sink.handled - handledBefore) < perSec * MAX_BEHIND_SEC;
    while (made < perSec * seconds && keepsUp() && failures.length === 0) {
      for (const now = nowUs(); made < Math.min(seconds, (now - startUs) / 1e6) * perSec; made++) {
        stamps.push(now);
        if (free.length > 0) void drive(free.pop()!);
      }
      await sleep(1);
    }
    const keptUp = keepsUp();
    while (free.length < this.feed.lanes) await sleep(5);
    if (failures.length > 0) throw failures[0];
    return keptUp;
  }

  private send(count: number, lane: number, sentUs?: number): Promise<void> {
    const first = this.sent;
    const events: string[] = [];
    for (; events.length < count; this.sent++) events.push(eventText(this.sent, this.load.vary?.(this.sent), sentUs));
    return this.feed.send(events, first, lane);
  }
}
