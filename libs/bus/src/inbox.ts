import type { BusDelivery, Claim, HeldRecord, Tally } from './claim.js';
import type { SubscribeOptions } from './port.js';
import type { StoredRecord } from './record.js';
import { backoffMs, soon } from './soon.js';
import { warnRarely } from './warn.js';

export const COMMIT_EVERY_MS = 200;

export interface InboxOwner {
  readonly delivering: boolean;
  /** The inbox has run empty. */
  readMore(): void;
  /** A watermark may have moved. */
  commitSoon(): void;
}

/** One topic's records between the back end and the handler, which is given them only while it is within its limits. */
export class Inbox implements Tally {
  queuedBytes = 0;
  readonly deliverSoon = soon(() => this.deliver());
  private readonly queue: { record: StoredRecord; held: HeldRecord }[] = [];
  private pending = 0;
  private pendingBytes = 0;
  /** Deliveries on which the handler threw. Nothing overtakes them. */
  private refused: BusDelivery[] = [];
  private failures = 0;
  private backingOff = false;

  constructor(
    readonly topic: string,
    private readonly options: SubscribeOptions,
    private readonly owner: InboxOwner,
  ) {}

  get empty(): boolean {
    return this.queue.length === 0;
  }

  private get hasRoom(): boolean {
    return this.pending < this.options.maxPending && this.pendingBytes < this.options.maxPendingBytes;
  }

  add(claim: Claim, record: StoredRecord): void {
    this.queue.push({ record, held: claim.hold(record) });
    this.queuedBytes += record.bytes;
  }

  count(messages: number, bytes: number): void {
    this.pending += messages;
    this.pendingBytes += bytes;
    if (messages > 0) return;
    this.owner.commitSoon();
    if (!this.empty && this.hasRoom) this.deliverSoon();
  }

  deliver(): void {
    if (this.backingOff || !this.owner.delivering) return;
    const deliveries = this.refused.filter((delivery) => !delivery.acknowledged && !delivery.revoked);
    this.refused = [];
    let taken = 0;
    for (const { record, held } of this.queue) {
      if (!this.hasRoom) break;
      if (!held.claim.revoked) held.unpack(record.content, deliveries);
      this.queuedBytes -= record.bytes;
      taken++;
    }
    this.queue.splice(0, taken);
    if (this.empty) this.owner.readMore();
    if (deliveries.length > 0) this.handOver(deliveries);
  }

  private handOver(deliveries: BusDelivery[]): void {
    try {
      this.options.onBatch(this.topic, deliveries.slice());
      this.failures = 0;
    } catch (error) {
      warnRarely('A handler threw; its messages will be delivered again', error, { topic: this.topic });
      this.refused = deliveries;
      this.backingOff = true;
      setTimeout(() => {
        this.backingOff = false;
        this.deliver();
      }, backoffMs(++this.failures));
    }
  }
}
