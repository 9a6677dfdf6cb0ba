import { messageOf, sleep, UnavailableError } from '#support';
import { BaseBus } from '../base-bus.js';
import type { Batch } from '../lane.js';
import type { ListenOptions, SubscribeOptions, Subscription, Topic } from '../port.js';
import { backoffMs } from '../soon.js';
import { Cluster, type KafkaOptions } from './cluster.js';
import { KafkaListener } from './kafka-listener.js';
import { KafkaSubscription } from './kafka-subscription.js';
import { backlogOf } from './offsets.js';
import { Producer } from './producer.js';

const BACKLOG_LIMIT_MS = 5000;

export class KafkaBus extends BaseBus {
  private readonly cluster: Cluster;
  private readonly producer: Producer;

  constructor(options: KafkaOptions) {
    super();
    this.cluster = new Cluster(options);
    this.producer = new Producer(this.cluster);
  }

  get available(): boolean {
    return this.cluster.available === true;
  }

  protected override get away(): boolean {
    return this.cluster.available === false;
  }

  subscribe(options: SubscribeOptions): Subscription {
    return this.track((onClosed) => new KafkaSubscription(this.cluster, options, onClosed));
  }

  listen(options: ListenOptions): Subscription {
    return this.track((onClosed) => new KafkaListener(this.cluster, options, onClosed));
  }

  async backlog(group: string, topics: readonly Topic[]): Promise<Record<string, number>> {
    const names = topics.map((topic) => this.cluster.use(topic));
    const deadline = Date.now() + BACKLOG_LIMIT_MS;
    for (let failures = 1; ; failures++) {
      try {
        const backlog = await backlogOf(this.cluster, this.cluster.nameOf(group), names);
        return Object.fromEntries(topics.map(({ name }, index) => [name, backlog.get(names[index]!)!]));
      } catch (error) {
        if (this.away || Date.now() > deadline) {
          throw new UnavailableError('BUS_UNAVAILABLE', `Kafka did not report the backlog: ${messageOf(error)}`, error);
        }
        this.cluster.refreshSoon();
        await sleep(backoffMs(failures));
      }
    }
  }

  protected enqueue(topic: Topic, message: string, key?: string): Batch {
    return this.producer.add(topic, message, key);
  }

  protected release(): Promise<void> {
    this.producer.close();
    this.cluster.close();
    return Promise.resolve();
  }

  private track(open: (onClosed: () => void) => Subscription): Subscription {
    this.assertOpen();
    const subscription = open(() => this.subscriptions.delete(subscription));
    this.subscriptions.add(subscription);
    return subscription;
  }
}
