import { notify } from '../notify.js';
import type { ListenOptions, Subscription } from '../port.js';
import { decodeRecord, type StoredRecord } from '../record.js';
import type { Cluster } from './cluster.js';
import { Fetcher, type Cursor } from './fetcher.js';
import { isStuck } from './liveness.js';
import type { Range } from './offsets.js';
import { partitionOf } from './outbox.js';
import { idOf } from './protocol.js';

class TailCursor implements Cursor {
  next: number | undefined;
  readonly wantsMore = true;

  constructor(
    readonly topic: string,
    readonly partition: number,
    private readonly onMessages: (messages: string[], offset: number) => void,
    private readonly fromStart: boolean | undefined,
  ) {}

  locate({ start, end }: Range): void {
    this.next = this.fromStart ? start : end;
  }

  take(records: StoredRecord[], next: number): void {
    this.next = next;
    for (const { content, offset } of records) this.onMessages(decodeRecord(content as Buffer) ?? [], offset);
  }
}

/** Reads partitions from their ends. It joins no group, so it starts at once and leaves nothing behind in Kafka. */
export class KafkaListener implements Subscription {
  private readonly cursors = new Map<string, TailCursor>();
  private readonly fetcher: Fetcher;
  private knowsEveryTopic = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly options: ListenOptions,
    private readonly onClosed: () => void,
  ) {
    this.fetcher = new Fetcher(cluster, () => undefined);
    cluster.on('refreshed', this.followPartitions);
    this.followPartitions();
  }

  get ready(): boolean {
    return this.knowsEveryTopic && [...this.cursors.values()].every(({ next }) => next !== undefined);
  }

  get alive(): boolean {
    return !isStuck(this.cluster, this.fetcher.failingSince);
  }

  pause(): void {
    this.cluster.off('refreshed', this.followPartitions);
    this.fetcher.close();
  }

  close(): Promise<void> {
    this.pause();
    this.knowsEveryTopic = false;
    this.onClosed();
    return Promise.resolve();
  }

  private readonly followPartitions = (): void => {
    const before = this.cursors.size;
    this.knowsEveryTopic = true;
    for (const { topic, key } of this.options.topics) {
      const all = this.cluster.partitionsOf(this.cluster.use(topic));
      this.knowsEveryTopic &&= all.length > 0;
      const onMessages = (messages: string[], offset: number): void =>
        notify(this.options, topic.name, messages, offset);
      for (const place of all) {
        if (this.cursors.has(idOf(place))) continue;
        if (key !== undefined && place.partition !== partitionOf(key, all.length)) continue;
        this.cursors.set(idOf(place), new TailCursor(place.topic, place.partition, onMessages, this.options.fromStart));
      }
    }
    if (this.cursors.size > before) this.fetcher.follow(this.cursors.values());
  };
}
