import { BaseBus } from '../base-bus.js';
import type { Batch } from '../lane.js';
import { notify } from '../notify.js';
import type { ListenOptions, SubscribeOptions, Subscription, Topic } from '../port.js';
import { DiskSubscription } from './disk-subscription.js';
import { DurableStore } from './durable-store.js';
import { Log } from './log.js';
import type { OnStored, Store } from './store.js';
import { TransientStore } from './transient-store.js';

/** The bus of one process. Each topic has one partition and one subscriber. The caller holds the folder's lock. */
export class DiskBus extends BaseBus {
  private readonly subscribers = new Map<string, DiskSubscription>();
  private readonly listeners = new Set<{ topics: Set<string>; options: ListenOptions }>();
  private readonly durable: DurableStore;
  private readonly transient: TransientStore = new TransientStore((topic, records) => {
    const heard = this.handOut(topic, records);
    // A topic that is only listened to is never committed, and would sit at its memory limit for ever.
    if (heard && !this.subscribers.has(topic)) void this.transient.commit(topic, this.transient.end(topic));
  });

  private constructor(log: Log) {
    super();
    this.durable = new DurableStore(log, (topic, records) => this.handOut(topic, records));
  }

  static async open(dir: string): Promise<DiskBus> {
    return new DiskBus(await Log.open(dir));
  }

  get available(): boolean {
    return this.durable.available;
  }

  subscribe(options: SubscribeOptions): Subscription {
    this.assertOpen();
    const taken = options.topics.find(({ name }) => this.subscribers.has(name));
    if (taken) throw new Error(`${taken.name} already has a subscriber, and the embedded bus allows one.`);
    const onClosed = (): void => {
      this.subscriptions.delete(subscription);
      for (const { name } of options.topics) this.subscribers.delete(name);
    };
    const subscription = new DiskSubscription(options, (topic) => this.storeOf(topic), onClosed);
    this.subscriptions.add(subscription);
    for (const { name } of options.topics) this.subscribers.set(name, subscription);
    return subscription;
  }

  listen(options: ListenOptions): Subscription {
    this.assertOpen();
    const listener = { topics: new Set(options.topics.map(({ topic }) => topic.name)), options };
    const subscription = {
      ready: true,
      alive: true,
      pause: (): void => void this.listeners.delete(listener),
      close: (): Promise<void> => {
        subscription.pause();
        subscription.ready = false;
        this.subscriptions.delete(subscription);
        return Promise.resolve();
      },
    };
    this.listeners.add(listener);
    this.subscriptions.add(subscription);
    return subscription;
  }

  backlog(_group: string, topics: readonly Topic[]): Promise<Record<string, number>> {
    const count = (store: Store, name: string): number => store.end(name) - store.committed(name);
    return Promise.resolve(Object.fromEntries(topics.map((one) => [one.name, count(this.storeOf(one), one.name)])));
  }

  protected enqueue(topic: Topic, message: string): Batch {
    return this.storeOf(topic).add(topic.name, message);
  }

  protected release(): Promise<void> {
    return this.durable.close();
  }

  private storeOf(topic: Topic): Store {
    return topic.transient ? this.transient : this.durable;
  }

  /** Whether any listener heard them. */
  private handOut(...[topic, records]: Parameters<OnStored>): boolean {
    this.subscribers.get(topic)?.onStored(topic, records);
    let heard = false;
    for (const { topics, options } of this.listeners) {
      if (!topics.has(topic)) continue;
      heard = true;
      for (const { content, offset } of records) notify(options, topic, content.slice(), offset);
    }
    return heard;
  }
}
