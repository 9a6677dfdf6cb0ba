import { Injectable } from '@nestjs/common';
import type { Delivery } from '#bus';
import { decodeSnapshot, encodeSnapshot, TOPICS, type Snapshot } from '#flows';
import { archive, Ledger, wakeWatchers } from '#ledger';
import { Platform } from '#platform';
import { Batcher, reportFailure, untilAvailable, within } from '#support';
import { Followers } from './followers.js';
import { liveEntries, liveKeys } from './live.js';
import { Timers } from './timers.js';

const GAP_MS = 25;
const SPILL_AFTER_MS = 3000;

/** Writes ended flows to history in batches. While the ledger is away or slow they wait on the bus instead. */
@Injectable()
export class Archiver {
  private readonly fresh = new Batcher<Snapshot[]>((groups) => this.writeOrSpill(groups.flat()), { gapMs: GAP_MS });
  private readonly spilled = new Batcher<Snapshot[]>((groups) =>
    untilAvailable('archive events', () => this.write(groups.flat()), this.platform.closing),
  );
  private overdue = false;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly timers: Timers,
    private readonly followers: Followers,
  ) {}

  /** Resolves once the flows are durable, here or on the bus. */
  async store(snapshots: Snapshot[], somebodyWaits: boolean): Promise<void> {
    if (snapshots.length === 0) return;
    const stored = this.fresh.add(snapshots);
    if (somebodyWaits) this.fresh.hurry();
    await stored;
    this.followers.tell(snapshots);
  }

  async takeSpilled(deliveries: Delivery[]): Promise<void> {
    const decoded = this.platform.decode(deliveries, decodeSnapshot);
    await this.spilled.add(decoded.map(([snapshot]) => snapshot));
    for (const [, delivery] of decoded) delivery.ack();
  }

  private async writeOrSpill(snapshots: Snapshot[]): Promise<void> {
    if (this.ledger.db.available && !this.overdue) {
      this.overdue = true;
      const written = this.write(snapshots)
        .then(() => true)
        .catch((error: unknown) => reportFailure('archive events', error))
        .finally(() => (this.overdue = false));
      if (await within(SPILL_AFTER_MS, written)) return;
    }
    const { bus, hot } = this.platform;
    const encoded = snapshots.map(encodeSnapshot);
    await hot.set(snapshots.flatMap(({ flow }, index) => liveEntries(flow, encoded[index]!)));
    await Promise.all(encoded.map((message) => bus.publish(TOPICS.history, message)));
  }

  private async write(snapshots: Snapshot[]): Promise<void> {
    const { db } = this.ledger;
    await this.ledger.withDays(() => archive(db, snapshots));
    void this.platform.hot.delete(liveKeys(snapshots.map(({ flow }) => flow)));
    if (await wakeWatchers(db, snapshots)) this.timers.wake();
  }
}
