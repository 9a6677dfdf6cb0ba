import { Injectable } from '@nestjs/common';
import type { EventHead } from '#events';
import { MARK, watchMarksOf } from '#flows';
import { Ledger, marksAmong } from '#ledger';
import { within } from '#support';
import { Gates } from './gates.js';

const LEDGER_WAIT_MS = 500;

/**
 * A wait finds its event in the ledger, where one that is queued on the bus is not. So an event that a run may be waiting
 * for is parked on arrival. While nothing waits for any event, this costs nothing.
 */
@Injectable()
export class Watched {
  private any = false;
  private noticedAt = -Infinity;

  constructor(
    private readonly ledger: Ledger,
    gates: Gates,
  ) {
    // A refresh that was under way when a wait began does not know of it.
    gates.afterRefresh((marked, askedAt) => void (this.any = marked.has(MARK.watch) || askedAt <= this.noticedAt));
  }

  /** A run has just begun to wait for an event. */
  notice(): void {
    this.any = true;
    this.noticedAt = performance.now();
  }

  /** Undefined if none is, or the ledger cannot say. */
  async among(events: readonly EventHead[]): Promise<boolean[] | undefined> {
    const { db } = this.ledger;
    if (!this.any || !db.available) return undefined;
    const marks = events.map(watchMarksOf);
    const present = await within(LEDGER_WAIT_MS, marksAmong(db, marks.flat())).catch(() => undefined);
    return present?.size ? marks.map((own) => own.some((mark) => present.has(mark))) : undefined;
  }
}
