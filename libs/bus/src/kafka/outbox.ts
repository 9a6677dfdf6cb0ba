import { HOME_MARK } from '../claim.js';
import { Lane, sizeOf, type Batch } from '../lane.js';
import { backoffMs } from '../soon.js';
import type { Place } from './protocol.js';

/** Even at three bytes a character, a write stays below the topic's limit. */
const WRITE_SIZE = 1 << 20;
/** How long unkeyed messages keep away from a partition that failed, if there is another. */
const AVOID_MS = 5000;

/** FNV-1a. Senders and listeners must agree on it, so it can never change. */
export function partitionOf(key: string, partitions: number): number {
  if (key[0] === HOME_MARK) return (Number(key.slice(1)) >>> 0) % partitions;
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return ((hash ^ (hash >>> 16)) >>> 0) % partitions;
}

export class Partition implements Place {
  readonly keyed = new Lane();
  /** One write at a time keeps a key's messages in order through retries. */
  busy = false;
  writes = 0;
  failures = 0;
  failedAt = -Infinity;

  constructor(
    readonly topic: string,
    readonly partition: number,
  ) {}

  isFree(now: number): boolean {
    return !this.busy && now >= this.failedAt + backoffMs(this.failures);
  }
}

export interface Shipment {
  outbox: Outbox;
  to: Partition;
  keyed: Batch[];
  unkeyed: Batch[];
}

/** A message larger than a write travels alone. */
function takeFromBoth(keyed: Lane, unkeyed: Lane | undefined, keyedLeads: boolean): [Batch[], Batch[]] {
  const [leader, follower] = keyedLeads ? [keyed, unkeyed] : [unkeyed, keyed];
  const first = leader?.take(WRITE_SIZE) ?? [];
  const fits = first.length === 0 || sizeOf(first) + (follower?.nextSize ?? 0) <= 2 * WRITE_SIZE;
  const second = fits ? (follower?.take(WRITE_SIZE) ?? []) : [];
  return keyedLeads ? [first, second] : [second, first];
}

/** One topic's unwritten messages, and the choice of partition for them. */
export class Outbox {
  private readonly partitions: Partition[] = [];
  private readonly unkeyed = new Lane();
  /** By key, until the number of partitions is known. */
  private readonly early = new Map<string, Lane>();
  private turn = Math.floor(Math.random() * 1024);

  constructor(readonly topic: string) {}

  get empty(): boolean {
    return this.unkeyed.empty && this.early.size === 0 && this.partitions.every(({ keyed }) => keyed.empty);
  }

  add(message: string, key?: string): Batch {
    if (key === undefined) return this.unkeyed.add(message);
    if (this.partitions.length > 0) return this.laneOf(key).add(message);
    if (!this.early.has(key)) this.early.set(key, new Lane());
    return this.early.get(key)!.add(message);
  }

  resize(count: number): void {
    if (count <= this.partitions.length) return;
    // More partitions move keys, so what is queued under the old count goes first.
    if (this.partitions.some(({ busy, keyed }) => busy || !keyed.empty)) return;
    while (this.partitions.length < count) this.partitions.push(new Partition(this.topic, this.partitions.length));
    for (const [key, lane] of this.early) this.laneOf(key).append(lane.take(Infinity));
    this.early.clear();
  }

  /** What can go now. Unkeyed messages all go to one partition, the next in turn. */
  *take(now: number, reachable: (partition: Partition) => boolean): Generator<Shipment> {
    const { partitions } = this;
    const healthy = (partition: Partition): boolean => now > partition.failedAt + AVOID_MS;
    const anyHealthy = partitions.some(healthy);
    let placed = this.unkeyed.empty;
    for (let step = 0, first = this.turn; step < partitions.length; step++) {
      const to = partitions[(first + step) % partitions.length]!;
      const takesUnkeyed = !placed && (healthy(to) || !anyHealthy);
      if ((!takesUnkeyed && to.keyed.empty) || !to.isFree(now) || !reachable(to)) continue;
      // Either kind may lead, so that a stream of one cannot starve the other.
      const [keyed, unkeyed] = takeFromBoth(to.keyed, takesUnkeyed ? this.unkeyed : undefined, to.writes++ % 2 === 0);
      if (unkeyed.length > 0 || this.turn === first) this.turn = first + step + 1;
      placed ||= unkeyed.length > 0;
      to.busy = true;
      yield { outbox: this, to, keyed, unkeyed };
    }
  }

  settle({ to, keyed, unkeyed }: Shipment, stored: boolean, now: number): void {
    to.busy = false;
    to.failures = stored ? 0 : to.failures + 1;
    to.failedAt = stored ? -Infinity : now;
    if (stored) return [...keyed, ...unkeyed].forEach((batch) => batch.stored.resolve());
    to.keyed.putBack(keyed);
    this.unkeyed.putBack(unkeyed);
  }

  private laneOf(key: string): Lane {
    return this.partitions[partitionOf(key, this.partitions.length)]!.keyed;
  }
}
