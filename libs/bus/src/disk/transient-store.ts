import { Lane, type Batch } from '../lane.js';
import type { StoredRecord } from '../record.js';
import { soon } from '../soon.js';
import { recordsOf, type OnStored, type Store } from './store.js';

const MAX_TOPIC_BYTES = 32 << 20;
/** What keeping a record costs beside its text. */
const RECORD_OVERHEAD = 200;
const READ_BYTES = 256 << 10;

interface Kept {
  records: Map<number, StoredRecord>;
  start: number;
  end: number;
  bytes: number;
}

/** Keeps each topic's unconsumed records in memory, and drops the oldest beyond a limit. */
export class TransientStore implements Store {
  private readonly topics = new Map<string, Kept>();
  private lanes = new Map<string, Lane>();
  private readonly flushSoon = soon(() => this.flush());

  constructor(private readonly onStored: OnStored) {}

  add(topic: string, message: string): Batch {
    let lane = this.lanes.get(topic);
    if (!lane) this.lanes.set(topic, (lane = new Lane()));
    this.flushSoon();
    return lane.add(message);
  }

  committed(topic: string): number {
    return this.kept(topic).start;
  }

  end(topic: string): number {
    return this.kept(topic).end;
  }

  read(topic: string, offset: number): StoredRecord[] {
    const { records, start, end } = this.kept(topic);
    const found: StoredRecord[] = [];
    for (let at = Math.max(offset, start), bytes = 0; at < end && bytes < READ_BYTES; at++) {
      found.push(records.get(at)!);
      bytes += records.get(at)!.bytes;
    }
    return found;
  }

  commit(topic: string, offset: number): Promise<void> {
    const kept = this.kept(topic);
    while (kept.start < offset) dropOldest(kept);
    return Promise.resolve();
  }

  private kept(topic: string): Kept {
    let kept = this.topics.get(topic);
    if (!kept) {
      // Counting from the clock keeps positions unique across restarts.
      const start = Date.now() * 1000;
      this.topics.set(topic, (kept = { records: new Map(), start, end: start, bytes: 0 }));
    }
    return kept;
  }

  private flush(): void {
    const { lanes } = this;
    this.lanes = new Map();
    for (const [topic, lane] of lanes) {
      const [kept, batches] = [this.kept(topic), lane.take(Infinity)];
      const records = recordsOf(batches, kept.end);
      for (const record of records) {
        kept.records.set(kept.end++, record);
        kept.bytes += record.bytes + RECORD_OVERHEAD;
      }
      for (const batch of batches) batch.stored.resolve();
      this.onStored(topic, records);
      while (kept.bytes > MAX_TOPIC_BYTES) dropOldest(kept);
    }
  }
}

function dropOldest(kept: Kept): void {
  kept.bytes -= kept.records.get(kept.start)!.bytes + RECORD_OVERHEAD;
  kept.records.delete(kept.start++);
}
