import type { Delivery } from './port.js';
import { openRecord, type Messages, type StoredRecord } from './record.js';

/** A key that starts with this names its partition. */
export const HOME_MARK = '\u0001';

/** Counts the messages of one topic that were delivered and not yet acknowledged. */
export interface Tally {
  readonly topic: string;
  count(messages: number, bytes: number): void;
}

/** One consumer's hold on one partition, from taking it over until it is revoked. */
export class Claim {
  /** The next offset to read. */
  next = -1;
  committed = -1;
  /** Where the partition ended when it was taken over. */
  takenAt = -1;
  revoked = false;
  /** Read and not yet finished, oldest first. Finished records leave, so a stuck one costs only itself. */
  readonly held = new Set<HeldRecord>();

  constructor(
    readonly tally: Tally,
    readonly partition: number,
  ) {}

  /** Everything before this offset is acknowledged. */
  get watermark(): number {
    return this.held.values().next().value?.offset ?? this.next;
  }

  hold(record: StoredRecord): HeldRecord {
    const held = new HeldRecord(this, record.offset, record.offset < this.takenAt);
    this.held.add(held);
    this.next = record.offset + 1;
    return held;
  }

  /** Its deliveries stop counting against the topic's limits, since nobody has to acknowledge them now. */
  revoke(): void {
    this.revoked = true;
    for (const { messages, bytes } of this.held) this.tally.count(-messages, -bytes);
    this.held.clear();
  }
}

export class HeldRecord {
  messages = 0;
  bytes = 0;

  constructor(
    readonly claim: Claim,
    readonly offset: number,
    readonly redelivered: boolean,
  ) {}

  /** Adds its messages to `deliveries`. */
  unpack(content: StoredRecord['content'], deliveries: BusDelivery[]): void {
    const opened = openRecord(content);
    const undecodable = opened ? undefined : Buffer.from(content as Buffer);
    const messages = opened ?? { length: 1, at: () => '', sizeAt: () => undecodable!.length };
    for (; this.messages < messages.length; this.messages++) {
      deliveries.push(new BusDelivery(this, this.messages, messages, undecodable));
      this.bytes += messages.sizeAt(this.messages);
    }
    this.claim.tally.count(this.messages, this.bytes);
  }

  finishOne(bytes: number): void {
    if (this.claim.revoked) return;
    this.bytes -= bytes;
    if (--this.messages === 0) this.claim.held.delete(this);
    this.claim.tally.count(-1, -bytes);
  }
}

export class BusDelivery implements Delivery {
  acknowledged = false;

  constructor(
    private readonly record: HeldRecord,
    private readonly index: number,
    private readonly messages: Messages,
    readonly undecodable: Buffer | undefined,
  ) {}

  get message(): string {
    return this.messages.at(this.index)!;
  }

  get topic(): string {
    return this.record.claim.tally.topic;
  }

  get position(): string {
    return `${this.record.claim.partition}.${this.record.offset}.${this.index}`;
  }

  get homeKey(): string {
    return HOME_MARK + this.record.claim.partition;
  }

  get redelivered(): boolean {
    return this.record.redelivered;
  }

  get revoked(): boolean {
    return this.record.claim.revoked;
  }

  ack(): void {
    if (this.acknowledged) return;
    this.acknowledged = true;
    this.record.finishOne(this.messages.sizeAt(this.index));
  }
}
