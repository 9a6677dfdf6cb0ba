import { Injectable } from '@nestjs/common';
import { hasEnded } from '#events';
import { nameOfEnding, resultHeadOf, resultToFeed, type Snapshot } from '#flows';
import { latestEndings, Ledger, listRecords } from '#ledger';
import { Platform } from '#platform';
import { Records } from '../events/records.js';
import type { FeedLog } from './feed-log.js';
import type { Follower } from './follower.js';

/** How many of a correlation's latest events are looked at. */
const MAX_EVENTS = 1000;

/**
 * Finds the results that no router put on the feed, because nobody followed them yet or a message was lost. It puts
 * them there itself, which gives them a cursor and a place after their chunks.
 */
@Injectable()
export class Results {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly records: Records,
  ) {}

  /** True if the follower lacked none. */
  async lookFor(follower: Follower, log: FeedLog): Promise<boolean> {
    const startedAt = Date.now();
    const { eventId, correlationId } = follower.target;
    const { snapshots, more } =
      eventId === undefined ? await this.ofCorrelation(correlationId, follower) : await this.ofEvent(eventId);
    let complete = !more;
    for (const snapshot of snapshots.filter(({ flow }) => hasEnded(flow.status))) {
      const head = resultHeadOf(snapshot.flow);
      if (follower.hadEarlier(head)) follower.see(head.ending);
      if (follower.has(head.ending)) continue;
      complete = false;
      if (!log.result(head.ending) && this.platform.bus.available) this.platform.hint(resultToFeed(snapshot));
    }
    if (complete) follower.lookedAt(startedAt);
    return complete;
  }

  private async ofEvent(eventId: string): Promise<{ snapshots: Snapshot[]; more?: boolean }> {
    const found = await this.records.find(eventId);
    return { snapshots: found && 'flow' in found ? [found] : [] };
  }

  private async ofCorrelation(
    correlationId: string,
    follower: Follower,
  ): Promise<{ snapshots: Snapshot[]; more?: boolean }> {
    const { db } = this.ledger;
    const endings = await latestEndings(db, correlationId, MAX_EVENTS);
    const eventIds = endings.filter((ending) => !follower.has(nameOfEnding(ending))).map(({ id }) => id);
    if (eventIds.length === 0) return { snapshots: [] };
    return listRecords(db, { eventIds, correlationId }, { limit: MAX_EVENTS, order: 'ASC' });
  }
}
