import type { ConnectionOptions } from 'node:tls';

/**
 * A message is one line of well-formed text, so that many fit in one stored record. The bus never looks inside it.
 * Topic names match [A-Za-z0-9._-]+; the back end adds the namespace.
 */
export interface Topic {
  name: string;
  /** Its messages matter for seconds only: embedded mode keeps them off the disk, and Kafka drops them by age. */
  transient?: boolean;
  /** One partition, whatever the configured count. */
  single?: boolean;
  /** Worth a few milliseconds' wait under load, to be read in larger batches. */
  paced?: boolean;
}

export interface Delivery {
  readonly topic: string;
  readonly message: string;
  /** Set, with an empty message, for a stored record that is not in the bus's format. */
  readonly undecodable?: Buffer;
  /** Unique within the topic, and the same each time this stored message is delivered. */
  readonly position: string;
  /** Under this key, messages for the group's other topics come to this consumer too, until partitions move. */
  readonly homeKey: string;
  /** It was already stored when this consumer took its partition over, so another may have worked on it. */
  readonly redelivered: boolean;
  /** Its partition has since gone to another consumer, which will be given it too. */
  readonly revoked: boolean;
  /** An offset is committed once every message before it is acknowledged. A second call does nothing. */
  ack(): void;
}

export interface SubscribeOptions {
  /** Members share each topic's partitions among those that subscribe to it. A topic has one group. */
  group: string;
  topics: readonly Topic[];
  /** Per topic. Fetching pauses above this many unacknowledged messages, or `maxPendingBytes`; other topics go on. */
  maxPending: number;
  maxPendingBytes: number;
  /** Called with one topic's messages, in order within each partition. It must not wait; a throw redelivers them. */
  onBatch(topic: string, deliveries: Delivery[]): void;
}

export interface Subscription {
  /** It has joined its group and is being given what it is due. */
  readonly ready: boolean;
  /** False once it has stopped fetching and could not restart itself although the bus answers. */
  readonly alive: boolean;
  /** Delivers nothing more, while acknowledgements still count. */
  pause(): void;
  /** Commits what is acknowledged and leaves the group. */
  close(): Promise<void>;
}

export interface ListenOptions {
  /** Transient topics. With a key, at least the messages published under that key; without, all. */
  topics: readonly { topic: Topic; key?: string }[];
  /** Begins with what the back end still keeps, rather than with what is published next. */
  fromStart?: boolean;
  /** One stored record. `offset` rises within a partition, and is the same for every listener. */
  onMessages(topic: string, messages: string[], offset: number): void;
}

export interface Bus {
  /** The last attempt to reach the back end succeeded. Recovers by itself, also when nothing is published. */
  readonly available: boolean;
  /** So much is unwritten that large offers should not be prepared, only to be refused. */
  readonly behind: boolean;

  /**
   * Resolves once the message is durable, however long that takes, creating the topic if need be. Calls made together
   * share one write and may share one promise. Messages with one key keep the order of the calls. A retry may store a
   * message twice. Rejects only once the bus is closed.
   */
  publish(topic: Topic, message: string, key?: string): Promise<void>;

  /**
   * As `publish`, for a sender who is waiting: rejects with an UnavailableError, within seconds, while the back end is
   * away (BUS_UNAVAILABLE) or too much is unwritten (OVERLOADED). A rejected message may still have been stored.
   */
  offer(topic: Topic, message: string, key?: string): Promise<void>;

  /** At-least-once delivery from the group's committed offsets, or the beginning. Returns at once and keeps trying. */
  subscribe(options: SubscribeOptions): Subscription;

  /** Best-effort delivery, to every listener, of what is published once the subscription is `ready`. */
  listen(options: ListenOptions): Subscription;

  /** Stored records that the group has not committed, by topic. */
  backlog(group: string, topics: readonly Topic[]): Promise<Record<string, number>>;

  /** Estimates the messages in a topic's latest records, from those that this process wrote. */
  messagesInLast(topic: Topic, records: number): number;

  /** Waits a few seconds at most for unwritten messages, then closes every subscription and connection. */
  close(): Promise<void>;
}

export interface KafkaLogin {
  tls?: ConnectionOptions;
  sasl?: { mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512'; username: string; password: string };
}

export type BusOptions =
  | ({ kind: 'kafka'; brokers: string[]; namespace: string; partitions: number } & KafkaLogin)
  | { kind: 'disk'; dir: string };
