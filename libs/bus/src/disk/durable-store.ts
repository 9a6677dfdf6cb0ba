import { deferred, sleep } from '#support';
import { Lane, sizeOf, type Batch } from '../lane.js';
import { encodeRecord, type StoredRecord } from '../record.js';
import { backoffMs, soon } from '../soon.js';
import { warnRarely } from '../warn.js';
import type { Log } from './log.js';
import { recordsOf, type OnStored, type Store } from './store.js';

const TOPIC_FLUSH_SIZE = 2 << 20;
const FLUSH_SIZE = 8 << 20;

/** Gathers every topic's messages and commits into one flush at a time. */
export class DurableStore implements Store {
  available = true;
  private readonly lanes = new Map<string, Lane>();
  private commits = new Map<string, number>();
  private commitsStored = deferred();
  private flushing?: Promise<void>;
  private readonly closed = new AbortController();
  private readonly flushSoon = soon(() => {
    if (this.closed.signal.aborted || (this.lanes.size === 0 && this.commits.size === 0)) return;
    this.flushing ??= this.flush().then(() => {
      this.flushing = undefined;
      this.flushSoon();
    });
  });

  constructor(
    private readonly log: Log,
    private readonly onStored: OnStored,
  ) {}

  add(topic: string, message: string): Batch {
    let lane = this.lanes.get(topic);
    if (!lane) {
      this.lanes.set(topic, (lane = new Lane()));
      this.flushSoon();
    }
    return lane.add(message);
  }

  committed(topic: string): number {
    return this.log.committed(topic);
  }

  end(topic: string): number {
    return this.log.end(topic);
  }

  read(topic: string, offset: number): StoredRecord[] {
    return this.log.read(topic, offset);
  }

  commit(topic: string, offset: number): Promise<void> {
    this.commits.set(topic, offset);
    this.flushSoon();
    return this.commitsStored.promise;
  }

  async close(): Promise<void> {
    this.closed.abort();
    await this.flushing;
    await this.log.close();
  }

  private takeBatches(): [topic: string, batches: Batch[]][] {
    const taken: [string, Batch[]][] = [];
    let size = 0;
    for (const [topic, lane] of [...this.lanes]) {
      if (size >= FLUSH_SIZE) break;
      const batches = lane.take(TOPIC_FLUSH_SIZE);
      taken.push([topic, batches]);
      size += sizeOf(batches);
      // A topic with more to write goes to the back of the line.
      this.lanes.delete(topic);
      if (!lane.empty) this.lanes.set(topic, lane);
    }
    return taken;
  }

  private async flush(): Promise<void> {
    const { commits, commitsStored } = this;
    [this.commits, this.commitsStored] = [new Map(), deferred()];
    const parts = this.takeBatches().map(([topic, batches]) => ({
      topic,
      batches,
      records: recordsOf(batches, this.end(topic)),
    }));
    const entries = parts.flatMap(({ topic, records }) =>
      records.map(({ offset, content }) => ({ topic, offset, body: encodeRecord(content) })),
    );
    for (let failures = 1; ; failures++) {
      try {
        await this.log.append(entries, commits);
        break;
      } catch (error) {
        this.available = false;
        warnRarely('Cannot write to the log on disk; trying again', error);
        await sleep(backoffMs(failures), this.closed.signal);
        if (this.closed.signal.aborted) return;
      }
    }
    this.available = true;
    commitsStored.resolve();
    for (const { topic, batches, records } of parts) {
      for (const batch of batches) batch.stored.resolve();
      this.onStored(topic, records);
    }
  }
}
