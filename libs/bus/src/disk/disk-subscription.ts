import { within } from '#support';
import { Claim } from '../claim.js';
import { COMMIT_EVERY_MS, Inbox, type InboxOwner } from '../inbox.js';
import type { SubscribeOptions, Subscription, Topic } from '../port.js';
import type { StoredRecord } from '../record.js';
import { soon } from '../soon.js';
import { warnRarely } from '../warn.js';
import type { Store } from './store.js';

/** A consumer further behind than this reads from the store. */
const MAX_QUEUED_BYTES = 1 << 20;
const CLOSE_LIMIT_MS = 3000;
const RETRY_MS = 1000;

interface Reader {
  store: Store;
  inbox: Inbox;
  claim: Claim;
}

export class DiskSubscription implements Subscription, InboxOwner {
  alive = true;
  delivering = true;
  readonly readMore = soon(() => this.catchUp());
  readonly commitSoon = soon(() => void this.commit(), COMMIT_EVERY_MS);
  private readonly readAgain = soon(this.readMore, RETRY_MS);
  private readonly readers = new Map<string, Reader>();
  private committing: Promise<unknown> = Promise.resolve();
  private closing?: Promise<void>;

  constructor(
    options: SubscribeOptions,
    storeOf: (topic: Topic) => Store,
    private readonly onClosed: () => void,
  ) {
    for (const topic of options.topics) {
      const [store, inbox] = [storeOf(topic), new Inbox(topic.name, options, this)];
      const claim = new Claim(inbox, 0);
      claim.next = claim.committed = store.committed(topic.name);
      claim.takenAt = store.end(topic.name);
      this.readers.set(topic.name, { store, inbox, claim });
    }
    this.readMore();
  }

  get ready(): boolean {
    return !this.closing;
  }

  /** Takes new records straight from the writer while it is keeping up. */
  onStored(topic: string, records: StoredRecord[]): void {
    const { inbox, claim } = this.readers.get(topic)!;
    if (!this.delivering) return;
    if (records[0]!.offset !== claim.next || inbox.queuedBytes > MAX_QUEUED_BYTES) return this.readMore();
    for (const record of records) inbox.add(claim, record);
    inbox.deliver();
  }

  pause(): void {
    this.delivering = false;
  }

  close(): Promise<void> {
    this.pause();
    return (this.closing ??= within(CLOSE_LIMIT_MS, this.commit()).then(() => {
      for (const { claim } of this.readers.values()) claim.revoke();
      this.onClosed();
    }));
  }

  private catchUp(): void {
    this.alive = true;
    for (const [topic, { store, inbox, claim }] of this.readers) {
      if (!this.delivering || !inbox.empty || claim.next >= store.end(topic)) continue;
      try {
        for (const record of store.read(topic, claim.next)) inbox.add(claim, record);
        inbox.deliver();
      } catch (error) {
        this.alive = false;
        warnRarely('Cannot read the log on disk; trying again', error, { topic });
        this.readAgain();
      }
    }
  }

  private commit(): Promise<unknown> {
    const writes: Promise<void>[] = [];
    for (const [topic, { store, claim }] of this.readers) {
      if (claim.revoked || claim.watermark <= claim.committed) continue;
      claim.committed = claim.watermark;
      writes.push(store.commit(topic, claim.committed));
    }
    return (this.committing = Promise.all([this.committing, ...writes]).then(() => undefined));
  }
}
