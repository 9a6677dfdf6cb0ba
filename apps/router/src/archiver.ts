import { Injectable } from '@nestjs/common';
import type { Delivery } from '#bus';
import { decodeSnapshot, encodeSnapshot, TOPICS, type Snapshot } from '#flows';
import { HistoryPage, Ledger, PageWriter, wakeWatchers } from '#ledger';
import { forgetLive, LiveRecords, Platform } from '#platform';
import { Batcher, reportFailure, untilAvailable, within } from '#support';
import { Followers } from './followers.js';
import { Timers } from './timers.js';

const GAP_MS = 25;
/** This many make a statement worth its cost without waiting for more. */
const FULL_PAGE = 400;
const SPILL_AFTER_MS = 3000;

/** Writes ended flows to history in batches. While the ledger is away or slow they wait on the bus instead. */
@Injectable()
export class Archiver {
  private readonly fresh = new Batcher<HistoryPage>((pages) => this.writeOrSpill(HistoryPage.join(pages)), {
    gapMs: GAP_MS,
  });
  private readonly spilled = new Batcher<HistoryPage>((pages) =>
    untilAvailable('archive events', () => this.write(HistoryPage.join(pages)), this.platform.closing),
  );
  private readonly pages: PageWriter;
  private waiting = 0;
  private overdue = false;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly timers: Timers,
    private readonly followers: Followers,
  ) {
    this.pages = new PageWriter(ledger.db);
  }

  /** Resolves once the flows are durable, here or on the bus. It keeps no reference to them. */
  store(snapshots: readonly Snapshot[], somebodyWaits: boolean): Promise<void> | undefined {
    if (snapshots.length === 0) return undefined;
    const stored = this.fresh.add(HistoryPage.of(snapshots));
    if ((this.waiting += snapshots.length) >= FULL_PAGE || somebodyWaits) this.fresh.hurry();
    return stored;
  }

  async takeSpilled(deliveries: Delivery[]): Promise<void> {
    const decoded = this.platform.decode(deliveries, decodeSnapshot);
    if (decoded.length > 0) await this.spilled.add(HistoryPage.of(decoded.map(([snapshot]) => snapshot)));
    for (const [, delivery] of decoded) delivery.ack();
  }

  private async writeOrSpill(page: HistoryPage): Promise<void> {
    this.waiting = 0;
    if (!(await this.writeInTime(page))) {
      const { bus, hot } = this.platform;
      const snapshots = page.snapshots();
      const encoded = snapshots.map(encodeSnapshot);
      const live = new LiveRecords();
      snapshots.forEach(({ flow }, index) => live.add(flow, encoded[index]!));
      await live.store(hot);
      await Promise.all(encoded.map((message) => bus.publish(TOPICS.history, message)));
    }
    this.followers.tell(() => page.snapshots());
  }

  private async writeInTime(page: HistoryPage): Promise<boolean> {
    if (!this.ledger.db.available || this.overdue) return false;
    this.overdue = true;
    const written = this.write(page)
      .then(() => true)
      .catch((error: unknown) => reportFailure('archive events', error))
      .finally(() => (this.overdue = false));
    return (await within(SPILL_AFTER_MS, written)) ?? false;
  }

  private async write(page: HistoryPage): Promise<void> {
    const { db } = this.ledger;
    await this.ledger.withDays(() => this.pages.write(page));
    forgetLive(this.platform.hot, page.ids, page.aliases);
    if (await wakeWatchers(db, () => page.snapshots())) this.timers.wake();
  }
}
