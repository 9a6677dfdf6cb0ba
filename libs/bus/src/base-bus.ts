import { Roster } from '#roster';
import { UnavailableError, within } from '#support';
import type { Batch } from './lane.js';
import type { Bus, ListenOptions, SubscribeOptions, Subscription, Topic } from './port.js';
import { flawIn } from './record.js';
import { RecordSizes } from './record-sizes.js';

const OFFER_LIMIT_MS = 5000;
const CLOSE_LIMIT_MS = 3000;
const MAX_UNWRITTEN = 64 << 20;

const unavailable = (message: string): UnavailableError => new UnavailableError('BUS_UNAVAILABLE', message);
/** Not an UnavailableError, which would invite the caller to try again for ever. */
const closedError = (): Error => new Error('The bus is closed.');

/** What both back ends promise a sender, and how they close. */
export abstract class BaseBus implements Bus {
  protected readonly subscriptions = new Set<Subscription>();
  private readonly unwritten = new Roster<number, Batch>();
  private readonly recordSizes = new Map<string, RecordSizes>();
  private unwrittenSize = 0;
  private batches = 0;
  private closing?: Promise<void>;

  abstract readonly available: boolean;
  abstract subscribe(options: SubscribeOptions): Subscription;
  abstract listen(options: ListenOptions): Subscription;
  abstract backlog(group: string, topics: readonly Topic[]): Promise<Record<string, number>>;
  /** Queues the message. The back end resolves the batch's `stored` once it is durable. */
  protected abstract enqueue(topic: Topic, message: string, key?: string): Batch;
  protected abstract release(): Promise<void>;

  get behind(): boolean {
    return this.unwrittenSize > MAX_UNWRITTEN / 2;
  }

  /** Known to be failing, as opposed to not yet reached. */
  protected get away(): boolean {
    return !this.available;
  }

  publish(topic: Topic, message: string, key?: string): Promise<void> {
    const refusal = this.refusalOf(topic, message);
    return refusal ? Promise.reject(refusal) : this.accept(topic, message, key).stored.promise;
  }

  offer(topic: Topic, message: string, key?: string): Promise<void> {
    const refusal = this.refusalOf(topic, message) ?? this.pressure();
    if (refusal) return Promise.reject(refusal);
    const batch = this.accept(topic, message, key);
    return (batch.offered ??= new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(unavailable('The bus did not confirm the write in time.')), OFFER_LIMIT_MS);
      void batch.stored.promise.then(resolve, reject).then(() => clearTimeout(timer));
    }));
  }

  messagesInLast({ name }: Topic, records: number): number {
    return this.recordSizes.get(name)?.messagesInLast(records) ?? records;
  }

  close(): Promise<void> {
    return (this.closing ??= this.drainAndRelease());
  }

  protected assertOpen(): void {
    if (this.closing) throw closedError();
  }

  private refusalOf(topic: Topic, message: string): Error | undefined {
    if (this.closing) return closedError();
    const flaw = flawIn(message);
    return flaw ? new RangeError(`A message for ${topic.name} ${flaw}.`) : undefined;
  }

  private pressure(): Error | undefined {
    if (this.away) return unavailable('The bus cannot store messages at the moment.');
    if (this.unwrittenSize <= MAX_UNWRITTEN) return undefined;
    return new UnavailableError('OVERLOADED', 'Messages are arriving faster than the bus can store them.');
  }

  private accept(topic: Topic, message: string, key?: string): Batch {
    const batch = this.enqueue(topic, message, key);
    this.unwrittenSize += message.length + 1;
    if (batch.messages.length === 1) {
      const number = ++this.batches;
      const settle = (): void => {
        this.unwritten.delete(number);
        this.unwrittenSize -= batch.size;
        if (!this.recordSizes.has(topic.name)) this.recordSizes.set(topic.name, new RecordSizes());
        this.recordSizes.get(topic.name)!.add(batch.messages.length);
      };
      this.unwritten.set(number, batch);
      batch.stored.promise.then(settle, settle);
    }
    return batch;
  }

  private async drainAndRelease(): Promise<void> {
    for (const subscription of this.subscriptions) subscription.pause();
    await within(CLOSE_LIMIT_MS, Promise.all([...this.unwritten.values()].map((batch) => batch.stored.promise)));
    await Promise.all([...this.subscriptions].map((subscription) => subscription.close()));
    await this.release();
    for (const batch of this.unwritten.values()) batch.stored.reject(closedError());
  }
}
