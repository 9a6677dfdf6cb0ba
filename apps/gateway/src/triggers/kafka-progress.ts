import type { TopicPartitionOffset } from 'kafkajs';

/** Well below where the bus starts to refuse other senders. */
const MAX_UNSTORED_BYTES = 4 * 2 ** 20;

/** Tracks what is being stored, and so which offsets may be committed. */
export class Progress {
  /** Resolves once everything added so far is stored. It stays rejected after a failure, so no later offset passes. */
  stored: Promise<unknown> = Promise.resolve();
  private readonly unstored: Promise<unknown>[] = [];
  private unstoredBytes = 0;
  private readonly uncommitted = new Map<number, TopicPartitionOffset>();

  /** While too much is unstored, the write to wait for. */
  get blocker(): Promise<unknown> | undefined {
    return this.unstoredBytes > MAX_UNSTORED_BYTES ? this.unstored[0] : undefined;
  }

  /** `next` is the offset after the last record that the writes cover. */
  add(writes: Iterable<Promise<unknown>>, bytes: number, next: TopicPartitionOffset): void {
    this.unstoredBytes += bytes;
    this.stored = Promise.all([this.stored, ...writes]).then(() => {
      void this.unstored.shift();
      this.unstoredBytes -= bytes;
      this.uncommitted.set(next.partition, next);
    });
    this.stored.catch(() => undefined);
    this.unstored.push(this.stored);
  }

  /** What `commit` fails to commit is offered again next time. */
  async commitWith(commit: (offsets: TopicPartitionOffset[]) => Promise<void>): Promise<void> {
    const offsets = [...this.uncommitted.values()];
    if (offsets.length === 0) return;
    await commit(offsets);
    for (const sent of offsets)
      if (this.uncommitted.get(sent.partition) === sent) this.uncommitted.delete(sent.partition);
  }
}
