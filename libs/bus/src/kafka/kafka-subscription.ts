import { within } from '#support';
import { COMMIT_EVERY_MS, Inbox, type InboxOwner } from '../inbox.js';
import type { SubscribeOptions, Subscription } from '../port.js';
import { soon } from '../soon.js';
import { warnRarely } from '../warn.js';
import type { Cluster } from './cluster.js';
import { Fetcher } from './fetcher.js';
import { GroupCursor } from './group-cursor.js';
import { isStuck } from './liveness.js';
import { Member, type MemberOwner, type Offset } from './member.js';
import { askLeaders } from './offsets.js';
import { byTopic, idOf } from './protocol.js';

const TRIM_EVERY_MS = 30_000;
const CLOSE_LIMIT_MS = 3000;

export class KafkaSubscription implements Subscription, InboxOwner, MemberOwner {
  readonly commitSoon = soon(() => {
    if (!this.closing && this.member.holding) void this.commit();
  }, COMMIT_EVERY_MS);
  /** By Kafka's name for the topic. */
  private readonly inboxes = new Map<string, Inbox>();
  /** Transient topics are not trimmed: they expire, and listeners may still be reading them. */
  private readonly durable = new Set<string>();
  private cursors = new Map<string, GroupCursor>();
  private readonly fetcher: Fetcher;
  private readonly member: Member;
  private readonly trimTimer = setInterval(() => void this.trim(), TRIM_EVERY_MS);
  private committing = Promise.resolve();
  private commitQueued = false;
  private paused = false;
  private closing?: Promise<void>;

  constructor(
    private readonly cluster: Cluster,
    options: SubscribeOptions,
    private readonly onClosed: () => void,
  ) {
    const paced = new Set<string>();
    for (const topic of options.topics) {
      const name = cluster.use(topic);
      this.inboxes.set(name, new Inbox(topic.name, options, this));
      if (!topic.transient) this.durable.add(name);
      if (topic.paced) paced.add(name);
    }
    this.fetcher = new Fetcher(cluster, (topic) => this.inboxes.get(topic)!.deliver(), paced);
    this.member = new Member(cluster, cluster.nameOf(options.group), [...this.inboxes.keys()], this);
  }

  get ready(): boolean {
    if (this.closing || !this.member.holding || !this.member.knowsEveryTopic) return false;
    return [...this.cursors.values()].every(({ located }) => located);
  }

  get alive(): boolean {
    return !isStuck(this.cluster, this.member.failingSince) && !isStuck(this.cluster, this.fetcher.failingSince);
  }

  get delivering(): boolean {
    return !this.paused && this.member.holding;
  }

  readMore(): void {
    this.fetcher.fetchSoon();
  }

  pause(): void {
    this.paused = true;
    this.fetcher.close();
  }

  close(): Promise<void> {
    return (this.closing ??= this.leave());
  }

  beforeRebalance(): Promise<void> {
    return this.commit();
  }

  /** A partition that comes back keeps its place, unless another member has meanwhile got further. */
  onAssigned(committed: Offset[], unbroken: boolean): void {
    const before = this.cursors;
    this.cursors = new Map();
    for (const { topic, partition, offset } of committed) {
      const id = idOf({ topic, partition });
      let cursor = before.get(id);
      if (cursor && offset <= cursor.claim.next) {
        before.delete(id);
        cursor.claim.committed = offset;
        cursor.located &&= unbroken;
      } else cursor = new GroupCursor(topic, partition, offset, this.inboxes.get(topic)!);
      this.cursors.set(id, cursor);
    }
    for (const { claim } of before.values()) claim.revoke();
    if (!this.paused) this.fetcher.follow(this.cursors.values());
    this.onRestored();
  }

  onRestored(): void {
    for (const inbox of this.inboxes.values()) inbox.deliverSoon();
    this.commitSoon();
  }

  /** One at a time, so that an older offset never overwrites a newer. */
  private commit(): Promise<void> {
    if (this.commitQueued) return this.committing;
    this.commitQueued = true;
    return (this.committing = this.committing.then(async () => {
      this.commitQueued = false;
      const moved = [...this.cursors.values()]
        .map(({ topic, partition, claim }) => ({ topic, partition, claim, offset: claim.watermark }))
        .filter(({ claim, offset }) => offset > Math.max(0, claim.committed));
      try {
        if (moved.length > 0) await this.member.commit(moved);
        for (const { claim, offset } of moved) claim.committed = offset;
      } catch {
        // The heartbeat meets the same trouble, and reports or mends it.
        this.commitSoon();
      }
    }));
  }

  private async trim(): Promise<void> {
    const due = [...this.cursors.values()].filter(
      ({ topic, claim, trimmed, located }) => located && this.durable.has(topic) && claim.committed > trimmed,
    );
    await askLeaders(this.cluster, due, async (broker, led) => {
      const offsets = led.map(({ claim }) => claim.committed);
      const topics = byTopic(led, ({ partition, claim }) => ({ partition, offset: String(claim.committed) }));
      await broker.deleteRecords({ topics });
      led.forEach((cursor, index) => (cursor.trimmed = offsets[index]!));
    }).catch((error) => warnRarely('Cannot delete consumed records from Kafka', error));
  }

  private async leave(): Promise<void> {
    this.pause();
    clearInterval(this.trimTimer);
    await this.member.stop();
    const depart = this.commit().then(() => Promise.all([this.member.leave(), this.trim()]));
    await within(CLOSE_LIMIT_MS, depart);
    for (const { claim } of this.cursors.values()) claim.revoke();
    this.cursors.clear();
    this.onClosed();
  }
}
