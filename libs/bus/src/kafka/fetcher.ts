import { sleep, untilTick } from '#support';
import type { StoredRecord } from '../record.js';
import { backoffMs, soon } from '../soon.js';
import { FAILURES_TO_WARN, warnRarely } from '../warn.js';
import { REQUEST_LIMIT_MS, type Cluster } from './cluster.js';
import { rangesAt, type Range } from './offsets.js';
import { fetchedRecord } from './packing.js';
import { byId, byTopic, ErrorCode, failureOf, groupBy, idOf, READ_UNCOMMITTED } from './protocol.js';
import type { Broker, Place } from './protocol.js';

/** Long polls all end on this beat, so that those which were started apart merge again. */
const POLL_BEAT_MS = 2000;
const MERGE_MS = 5;
/** After a read of a paced topic, the next waits the longer the more there was, and after a trickle not at all. */
const PACE = { fromBytes: 3000, leastMs: 2, bytesPerMs: 6000, mostMs: 20 };
const PARTITION_BYTES = 1 << 20;
const FETCH_BYTES = 4 << 20;

/** A partition being read. */
export interface Cursor extends Place {
  /** The offset to fetch, or undefined until `locate` has been called. */
  readonly next: number | undefined;
  readonly wantsMore: boolean;
  /** Called before the first fetch, and again if `next` turns out to lie outside the partition. */
  locate(range: Range): void;
  /** `next` is the offset after the last one read, which may have held no record. */
  take(records: StoredRecord[], next: number): void;
}

type Failures = Map<Cursor, unknown>;

/**
 * A partition is in one request at a time, and any that wants more gets a request at once, beside the long polls
 * already waiting. Busy topics are fetched apart from quiet ones, whose partitions would lengthen every request.
 */
export class Fetcher {
  readonly fetchSoon = soon(() => this.fetchWanted());
  /** Since when no request has succeeded, if the last one failed. */
  failingSince?: number;
  private cursors = new Set<Cursor>();
  private readonly busy = new Set<Cursor>();
  private readonly lost = new WeakSet<Cursor>();
  private readonly failures = new WeakMap<Cursor, number>();
  private readonly activeAt = new Map<string, number>();
  private readonly mergeAndFetch = soon(this.fetchSoon, MERGE_MS);

  /** `onFetched` is told, after each reply, which topics it had records for. */
  constructor(
    private readonly cluster: Cluster,
    private readonly onFetched: (topic: string) => void,
    private readonly paced: ReadonlySet<string> = new Set(),
  ) {
    cluster.on('refreshed', this.fetchSoon);
  }

  follow(cursors: Iterable<Cursor>): void {
    this.cursors = new Set(cursors);
    this.failingSince = undefined;
    this.fetchSoon();
  }

  close(): void {
    this.cursors.clear();
    this.cluster.off('refreshed', this.fetchSoon);
  }

  private needsLocating(cursor: Cursor): boolean {
    return cursor.next === undefined || this.lost.has(cursor);
  }

  private fetchWanted(): void {
    const now = Date.now();
    const wanted = [...this.cursors].filter(
      (cursor) => !this.busy.has(cursor) && (cursor.wantsMore || this.needsLocating(cursor)),
    );
    const kindOf = (cursor: Cursor): string | boolean =>
      this.needsLocating(cursor) ? 'locate' : now - (this.activeAt.get(cursor.topic) ?? 0) < POLL_BEAT_MS;
    for (const [leader, led] of groupBy(wanted, (cursor) => this.cluster.leaderOf(cursor))) {
      if (leader) for (const cursors of groupBy(led, kindOf).values()) void this.request(leader, cursors);
    }
  }

  private async request(leader: string, cursors: Cursor[]): Promise<void> {
    for (const cursor of cursors) this.busy.add(cursor);
    const active = new Map<string, number>();
    const locating = this.needsLocating(cursors[0]!);
    let failures: Failures;
    try {
      failures = await this.cluster.connections.request(leader, REQUEST_LIMIT_MS, (broker) =>
        locating ? this.locate(broker, cursors) : this.fetch(broker, cursors, active),
      );
      this.failingSince = undefined;
    } catch (error) {
      this.failingSince ??= Date.now();
      failures = new Map(cursors.map((cursor) => [cursor, error]));
    }
    let pacedBytes = 0;
    for (const [topic, bytes] of active) {
      if (this.paced.has(topic)) pacedBytes += bytes;
      this.activeAt.set(topic, Date.now());
      this.onFetched(topic);
    }
    if (pacedBytes > PACE.fromBytes && pacedBytes < PARTITION_BYTES)
      await sleep(Math.min(PACE.leastMs + Math.floor(pacedBytes / PACE.bytesPerMs), PACE.mostMs));
    for (const cursor of cursors) {
      if (failures.has(cursor) && this.cursors.has(cursor)) void this.rest(cursor, failures.get(cursor));
      else if (this.busy.delete(cursor)) this.failures.delete(cursor);
    }
    if (locating || active.size > 0) this.fetchSoon();
    else this.mergeAndFetch();
  }

  private async locate(broker: Broker, cursors: Cursor[]): Promise<Failures> {
    const ranges = await rangesAt(broker, cursors);
    const failures: Failures = new Map();
    for (const cursor of cursors) {
      const range = ranges.get(idOf(cursor));
      if (!range) failures.set(cursor, 'Its leader is not ready');
      else if (this.cursors.has(cursor)) {
        this.lost.delete(cursor);
        cursor.locate(range);
      }
    }
    return failures;
  }

  private async fetch(broker: Broker, cursors: Cursor[], active: Map<string, number>): Promise<Failures> {
    const { responses } = await broker.fetch({
      isolationLevel: READ_UNCOMMITTED,
      maxWaitTime: untilTick(POLL_BEAT_MS),
      maxBytes: FETCH_BYTES,
      topics: byTopic(cursors, ({ partition, next }) => ({
        partition,
        fetchOffset: String(next),
        maxBytes: PARTITION_BYTES,
      })),
    });
    const answers = byId(responses);
    const failures: Failures = new Map();
    for (const cursor of cursors) {
      const [answer, { next }] = [answers.get(idOf(cursor)), cursor];
      const failure = failureOf(answer);
      if (answer?.errorCode === ErrorCode.OFFSET_OUT_OF_RANGE) this.lost.add(cursor);
      if (failure) failures.set(cursor, failure);
      if (failure || next === undefined || answer!.messages.length === 0 || !this.cursors.has(cursor)) continue;
      // Kafka answers with whole batches, which may begin before the offset asked for.
      const fresh = answer!.messages.filter((message) => Number(message.offset) >= next && !message.isControlRecord);
      const records = fresh.map(({ offset, value }) => fetchedRecord(Number(offset), value ?? Buffer.alloc(0)));
      cursor.take(records, Math.max(next, Number(answer!.messages.at(-1)!.offset) + 1));
      active.set(
        cursor.topic,
        records.reduce((sum, { bytes }) => sum + bytes, active.get(cursor.topic) ?? 0),
      );
    }
    return failures;
  }

  private async rest(cursor: Cursor, cause: unknown): Promise<void> {
    const failures = (this.failures.get(cursor) ?? 0) + 1;
    this.failures.set(cursor, failures);
    if (failures >= FAILURES_TO_WARN) warnRarely('Cannot read from Kafka; trying again', cause, { at: idOf(cursor) });
    this.cluster.refreshSoon();
    await sleep(backoffMs(failures));
    this.busy.delete(cursor);
    this.fetchSoon();
  }
}
