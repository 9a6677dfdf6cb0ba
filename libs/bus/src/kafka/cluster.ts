import { EventEmitter } from 'node:events';
import { log, sleep, untilTick } from '#support';
import type { BusOptions, Topic } from '../port.js';
import { backoffMs } from '../soon.js';
import { warnRarely } from '../warn.js';
import { Connections } from './connections.js';
import { createTopics, REPLICAS, topicsPerRequest } from './create-topics.js';
import { ErrorCode, errorOf, type Broker, type Metadata, type Place } from './protocol.js';

export type KafkaOptions = Extract<BusOptions, { kind: 'kafka' }>;

export const REQUEST_LIMIT_MS = 8000;
const METADATA_LIMIT_MS = 3000;
const REFRESH_EVERY_MS = 3000;
const REFRESH_GAP_MS = 20;

/** Knows who leads each partition of the topics in use, and creates those that are missing. */
export class Cluster extends EventEmitter<{ refreshed: [] }> {
  readonly connections: Connections;
  /** Undefined until the first attempt has ended. */
  available?: boolean;
  availableSince = 0;
  private readonly wanted = new Map<string, Topic>();
  private readonly leaders = new Map<string, (string | undefined)[]>();
  /** The last one to answer comes first. */
  private addresses: string[];
  private stale = new AbortController();
  private warnedOfWeakness = false;
  private closed = false;

  constructor(private readonly options: KafkaOptions) {
    super();
    this.setMaxListeners(0);
    // Kafka's member ids start with the client id, so members sort by age and the oldest keep their first partitions.
    this.connections = new Connections(`reach-${Date.now()}`, options);
    this.addresses = options.brokers;
    setImmediate(() => void this.watch());
  }

  /** Kafka's name for a topic or a group. */
  nameOf(name: string): string {
    return `${this.options.namespace}.${name}`;
  }

  /** Starts following the topic, and answers with Kafka's name for it. */
  use(topic: Topic): string {
    const name = this.nameOf(topic.name);
    if (!this.wanted.has(name)) this.refreshSoon();
    this.wanted.set(name, topic);
    return name;
  }

  /** Zero until the topic is known. */
  partitionCount(topic: string): number {
    return this.leaders.get(topic)?.length ?? 0;
  }

  partitionsOf(topic: string): Place[] {
    return Array.from({ length: this.partitionCount(topic) }, (_, partition) => ({ topic, partition }));
  }

  leaderOf({ topic, partition }: Place): string | undefined {
    return this.leaders.get(topic)?.[partition];
  }

  /** Resolves once all are known, or after `limitMs`. */
  async untilKnown(topics: readonly string[], limitMs: number, signal?: AbortSignal): Promise<boolean> {
    const known = (): boolean => topics.every((topic) => this.partitionCount(topic) > 0);
    const deadline = Date.now() + limitMs;
    while (!known() && Date.now() < deadline && !this.closed && !signal?.aborted) await sleep(REFRESH_GAP_MS);
    return known();
  }

  askAny<T>(work: (broker: Broker) => Promise<T>): Promise<T> {
    return this.connections.request(this.addresses[0]!, METADATA_LIMIT_MS, work);
  }

  refreshSoon(): void {
    this.stale.abort();
  }

  close(): void {
    this.closed = true;
    this.refreshSoon();
    this.connections.close();
  }

  private async watch(): Promise<void> {
    for (let failures = 0; !this.closed;) {
      this.stale = new AbortController();
      const complete = await this.refresh();
      if (this.closed) return;
      this.emit('refreshed');
      failures = complete ? 0 : failures + 1;
      await sleep(REFRESH_GAP_MS);
      await sleep(complete ? untilTick(REFRESH_EVERY_MS) : backoffMs(failures), this.stale.signal);
    }
  }

  /** Whether every partition in use has a leader. */
  private async refresh(): Promise<boolean> {
    // An empty list would ask for every topic in the cluster.
    const names = this.wanted.size > 0 ? [...this.wanted.keys()] : [this.nameOf('none')];
    let failure: unknown;
    for (const address of this.addresses) {
      try {
        const metadata = await this.connections.request(address, METADATA_LIMIT_MS, (one) => one.metadata(names));
        if (!this.available) this.availableSince = Date.now();
        this.available = true;
        return await this.learn(address, metadata);
      } catch (error) {
        failure = error;
      }
    }
    this.available = false;
    if (!this.closed) warnRarely('Cannot reach Kafka; trying again', failure, { brokers: this.options.brokers });
    return false;
  }

  private async learn(source: string, { brokers, controllerId, topicMetadata }: Metadata): Promise<boolean> {
    const nodes = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, `${host}:${port}`]));
    this.addresses = [...new Set([source, ...nodes.values(), ...this.options.brokers])];
    const missing: [string, Topic][] = [];
    let complete = true;
    for (const { topic, topicErrorCode, partitionMetadata } of topicMetadata) {
      if (!this.wanted.has(topic)) continue;
      const leaders: (string | undefined)[] = [];
      for (const { partitionId, leader, replicas } of partitionMetadata) {
        leaders[partitionId] = nodes.get(leader);
        if (replicas.length < REPLICAS) this.warnOfWeakness(topic, replicas.length);
      }
      if (leaders.length > 0) this.leaders.set(topic, leaders);
      else if (topicErrorCode === ErrorCode.UNKNOWN_TOPIC) missing.push([topic, this.wanted.get(topic)!]);
      else warnRarely('Kafka will not serve a topic', errorOf(topicErrorCode), { topic });
      complete &&= leaders.length > 0 && !leaders.includes(undefined);
    }
    await this.create(missing, nodes.get(controllerId) ?? source, nodes.size).catch(
      (error) => this.closed || warnRarely('Cannot create topics; trying again', error),
    );
    return complete;
  }

  private async create(missing: [string, Topic][], controller: string, liveBrokers: number): Promise<void> {
    const { partitions } = this.options;
    while (missing.length > 0) {
      const some = new Map(missing.splice(0, topicsPerRequest(partitions)));
      await this.connections.request(controller, REQUEST_LIMIT_MS, (broker) =>
        createTopics(broker, some, partitions, liveBrokers),
      );
    }
  }

  private warnOfWeakness(topic: string, replicas: number): void {
    if (this.warnedOfWeakness) return;
    this.warnedOfWeakness = true;
    log.warn({ topic, replicas }, 'Kafka keeps fewer than 3 replicas: losing one broker can lose accepted events');
  }
}
