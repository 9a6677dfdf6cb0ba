import type { Batch } from '../lane.js';
import type { StoredRecord } from '../record.js';

/** Where the embedded bus keeps topics: on disk, or in memory for transient ones. */
export interface Store {
  add(topic: string, message: string): Batch;
  committed(topic: string): number;
  end(topic: string): number;
  /** The next few records from `offset` on. */
  read(topic: string, offset: number): StoredRecord[];
  commit(topic: string, offset: number): Promise<void>;
}

/** Told of new records, in order, once they are stored. */
export type OnStored = (topic: string, records: (Omit<StoredRecord, 'content'> & { content: string[] })[]) => void;

export function recordsOf(batches: readonly Batch[], firstOffset: number): Parameters<OnStored>[1] {
  return batches.map(({ messages, size }, index) => ({ offset: firstOffset + index, bytes: size, content: messages }));
}
