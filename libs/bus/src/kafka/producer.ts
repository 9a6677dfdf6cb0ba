import { sizeOf, type Batch } from '../lane.js';
import type { Topic } from '../port.js';
import { backoffMs, soon } from '../soon.js';
import { FAILURES_TO_WARN, warnRarely } from '../warn.js';
import { REQUEST_LIMIT_MS, type Cluster } from './cluster.js';
import { Outbox, type Partition, type Shipment } from './outbox.js';
import { packRecord } from './packing.js';
import { produce } from './produce.js';
import { failureOf, idOf } from './protocol.js';

const REQUEST_SIZE = 4 << 20;
/** Batches grow behind a request for this long at most, so a partition that hangs holds up no other. */
const PATIENCE_MS = 250;

/** Sends each broker one request at a time, with all that it leads, and retries only the partitions that failed. */
export class Producer {
  private readonly outboxes = new Map<string, Outbox>();
  private readonly waiting = new Set<Outbox>();
  /** The channels with a young request in flight. */
  private readonly occupied = new Set<string>();
  private readonly flushSoon = soon(() => this.flush());
  private closed = false;

  constructor(private readonly cluster: Cluster) {
    cluster.on('refreshed', this.flushSoon);
  }

  add(topic: Topic, message: string, key?: string): Batch {
    let outbox = this.outboxes.get(topic.name);
    if (!outbox) this.outboxes.set(topic.name, (outbox = new Outbox(this.cluster.use(topic))));
    if (!this.waiting.has(outbox)) outbox.resize(this.cluster.partitionCount(outbox.topic));
    const batch = outbox.add(message, key);
    if (batch.messages.length === 1) {
      this.waiting.add(outbox);
      this.flushSoon();
    }
    return batch;
  }

  close(): void {
    this.closed = true;
  }

  /** Partitions that failed last time travel apart from those that did not. */
  private channelOf(partition: Partition): string | undefined {
    const leader = this.cluster.leaderOf(partition);
    return leader && partition.failures > 0 ? `${leader} again` : leader;
  }

  private flush(): void {
    if (this.closed) return;
    const requests = new Map<string, { shipments: Shipment[]; size: number }>();
    const reachable = (partition: Partition): boolean => {
      const channel = this.channelOf(partition);
      return !!channel && !this.occupied.has(channel) && (requests.get(channel)?.size ?? 0) < REQUEST_SIZE;
    };
    for (const outbox of [...this.waiting]) {
      outbox.resize(this.cluster.partitionCount(outbox.topic));
      for (const shipment of outbox.take(performance.now(), reachable)) {
        const channel = this.channelOf(shipment.to)!;
        const request = requests.get(channel) ?? { shipments: [], size: 0 };
        requests.set(channel, request);
        request.shipments.push(shipment);
        request.size += sizeOf(shipment.keyed) + sizeOf(shipment.unkeyed);
        // A topic that was served goes to the back of the line.
        this.waiting.delete(outbox);
      }
      if (!outbox.empty) this.waiting.add(outbox);
    }
    for (const [channel, { shipments }] of requests) void this.send(channel, shipments);
  }

  private async send(channel: string, shipments: Shipment[]): Promise<void> {
    let occupying = true;
    const vacate = (): void => {
      if (occupying) this.occupied.delete(channel);
      occupying = false;
      this.flushSoon();
    };
    this.occupied.add(channel);
    const patience = setTimeout(vacate, PATIENCE_MS);
    const writes = shipments.map(({ to, keyed, unkeyed }) => ({
      topic: to.topic,
      partition: to.partition,
      values: [...keyed, ...unkeyed].map(({ messages }) => packRecord(messages)),
    }));
    const answers = await this.cluster.connections
      .request(this.cluster.leaderOf(writes[0]!)!, REQUEST_LIMIT_MS, (broker) => produce(broker, writes))
      .catch((error: unknown) => error as Error);
    for (const shipment of shipments) {
      const failure = answers instanceof Map ? failureOf(answers.get(idOf(shipment.to))) : answers;
      shipment.outbox.settle(shipment, !failure, performance.now());
      if (failure && !this.closed) this.retry(shipment, failure);
    }
    clearTimeout(patience);
    vacate();
  }

  private retry({ outbox, to }: Shipment, failure: Error): void {
    this.waiting.add(outbox);
    this.cluster.refreshSoon();
    setTimeout(this.flushSoon, backoffMs(to.failures) + 2).unref();
    if (to.failures < FAILURES_TO_WARN) return;
    warnRarely('Cannot write to Kafka; trying again', failure, { topic: to.topic, partition: to.partition });
  }
}
