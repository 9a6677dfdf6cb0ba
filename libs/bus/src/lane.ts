import { deferred } from '#support';

const RECORD_SIZE = 256 << 10;

/** Messages that will be stored as one record, and share one promise. Sizes count characters, which costs nothing. */
export class Batch {
  readonly messages: string[] = [];
  readonly stored = deferred();
  size = 0;
  /** Once a write has been tried, its messages are fixed. */
  sealed = false;
  /** `stored`, with a time limit. */
  offered?: Promise<void>;
}

/** Batches waiting to be written, in order. */
export class Lane {
  private batches: Batch[] = [];

  get empty(): boolean {
    return this.batches.length === 0;
  }

  get nextSize(): number {
    return this.batches[0]?.size ?? 0;
  }

  add(message: string): Batch {
    let batch = this.batches.at(-1);
    if (!batch || batch.sealed || batch.size + message.length > RECORD_SIZE) this.batches.push((batch = new Batch()));
    batch.messages.push(message);
    batch.size += message.length + 1;
    return batch;
  }

  /** As many as fit in `maxSize`, and the first in any case. */
  take(maxSize: number): Batch[] {
    let [count, size] = [0, 0];
    for (const batch of this.batches) {
      size += batch.size;
      if (count > 0 && size > maxSize) break;
      batch.sealed = true;
      count++;
    }
    return this.batches.splice(0, count);
  }

  putBack(batches: Batch[]): void {
    this.batches = batches.concat(this.batches);
  }

  append(batches: Batch[]): void {
    for (const batch of batches) this.batches.push(batch);
  }
}

export function sizeOf(batches: readonly Batch[]): number {
  return batches.reduce((sum, batch) => sum + batch.size, 0);
}
