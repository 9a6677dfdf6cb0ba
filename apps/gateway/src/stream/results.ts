import { Injectable } from '@nestjs/common';
import { hasEnded } from '#events';
import { nameOfEnding, resultHeadOf, resultToFeed, type Snapshot } from '#flows';
import { areArchived, latestEndings, Ledger, listRecords, type Ending } from '#ledger';
import { Platform } from '#platform';
import { Batcher } from '#support';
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
  // Most looks find nothing new, and those of all followers share a query.
  private readonly archived = new Batcher<string, boolean>((eventIds) => areArchived(this.ledger.db, eventIds));
  private readonly endings = new Batcher<string, Ending[]>(
    (correlationIds) => latestEndings(this.ledger.db, correlationIds, MAX_EVENTS),
    { maxItems: 100 },
  );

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
      eventId === undefined ? await this.ofCorrelation(correlationId, follower) : await this.ofEvent(eventId, follower);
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

  private async ofEvent(eventId: string, follower: Follower): Promise<{ snapshots: Snapshot[]; more?: boolean }> {
    const isDue = (await this.archived.add(eventId)) && !follower.isStopped;
    const found = isDue ? await this.records.find(eventId) : undefined;
    return { snapshots: found && 'flow' in found ? [found] : [] };
  }

  private async ofCorrelation(
    correlationId: string,
    follower: Follower,
  ): Promise<{ snapshots: Snapshot[]; more?: boolean }> {
    const endings = await this.endings.add(correlationId);
    const eventIds = endings.filter((ending) => !follower.has(nameOfEnding(ending))).map(({ id }) => id);
    if (eventIds.length === 0) return { snapshots: [] };
    return listRecords(this.ledger.db, { eventIds, correlationId }, { limit: MAX_EVENTS, order: 'ASC' });
  }
}
