import { deferred, type Deferred } from './time.js';

export interface BatcherOptions {
  maxItems?: number;
  /** Flushes in flight at once. With 1, the default, items are flushed in the order added. */
  parallel?: number;
  /** For work that nobody waits on: the least time between flushes of batches that are neither full nor hurried. */
  gapMs?: number;
}

/** Flushes in the next turn when idle, and lets the batch grow while a flush is in flight, so low load pays no linger. */
export class Batcher<Item, Result = void> {
  private readonly waiting: { items: Item[]; done: Deferred<readonly Result[] | void> }[] = [];
  private inFlight = 0;
  private scheduled = false;
  private hurried = false;
  private flushedAt = -Infinity;
  private gapTimer: NodeJS.Timeout | undefined;

  /** `flush` answers with one result per item, in order, or with nothing. */
  constructor(
    private readonly flush: (items: Item[]) => Promise<readonly Result[] | void>,
    private readonly options: BatcherOptions = {},
  ) {}

  add(item: Item): Promise<Result> {
    const { items, done } = this.openBatch();
    const index = items.push(item) - 1;
    return done.promise.then((results) => results?.[index] as Result);
  }

  /** Adds one for the cost of one promise a batch. */
  join(item: Item): Promise<readonly Result[] | void> {
    const { items, done } = this.openBatch();
    items.push(item);
    return done.promise;
  }

  /** Adds many for the cost of one promise a batch. Resolves to the results of each batch that took some of them. */
  addAll(added: readonly Item[]): Promise<(readonly Result[] | void)[]> {
    const flushed = new Set<Promise<readonly Result[] | void>>();
    for (const item of added) flushed.add(this.join(item));
    return Promise.all(flushed);
  }

  private openBatch(): (typeof this.waiting)[number] {
    let batch = this.waiting.at(-1);
    if (!batch || batch.items.length >= (this.options.maxItems ?? 1000)) {
      this.waiting.push((batch = { items: [], done: deferred() }));
      this.schedule();
    }
    return batch;
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      while (this.waiting.length > 0 && this.inFlight < (this.options.parallel ?? 1)) {
        const earlyMs = this.flushedAt + (this.options.gapMs ?? 0) - performance.now();
        clearTimeout(this.gapTimer);
        if (earlyMs > 0 && !this.hurried && this.waiting.length === 1) {
          this.gapTimer = setTimeout(() => this.schedule(), earlyMs);
          return;
        }
        void this.flushNext();
      }
    });
  }

  /** Flushes what is waiting without regard to `gapMs`. */
  hurry(): void {
    this.hurried = true;
    this.schedule();
  }

  private async flushNext(): Promise<void> {
    const { items, done } = this.waiting.shift()!;
    this.inFlight++;
    this.hurried = false;
    this.flushedAt = performance.now();
    try {
      done.resolve(await this.flush(items));
    } catch (error) {
      done.reject(error);
    }
    this.inFlight--;
    if (this.waiting.length > 0) this.schedule();
  }
}
