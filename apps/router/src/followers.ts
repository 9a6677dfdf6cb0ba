import { Injectable } from '@nestjs/common';
import { hasEnded } from '#events';
import {
  encodeSnapshot,
  FOLLOWING_TTL_MS,
  passesTail,
  resultToFeed,
  subjectsOf,
  toInbox,
  TOPICS,
  type Following,
  type Snapshot,
  type TailFilter,
} from '#flows';
import { Platform } from '#platform';

/** Tells gateways of the events that their clients follow. While nobody follows anything, it does nothing. */
@Injectable()
export class Followers {
  // Both are in the order in which they run out.
  private readonly subjects = new Map<string, { until: number }>();
  private readonly tails = new Map<string, { until: number; filter: TailFilter }>();

  constructor(private readonly platform: Platform) {
    platform.bus.listen({
      topics: [{ topic: TOPICS.following }],
      onMessages: (_topic, messages) => messages.forEach((message) => this.hear(JSON.parse(message) as Following)),
    });
  }

  /** Takes flows that have just ended or begun to wait. */
  tell(snapshots: () => readonly Snapshot[]): void {
    const { platform, subjects, tails } = this;
    this.forgetLapsed();
    if (subjects.size + tails.size === 0) return;
    for (const snapshot of snapshots()) {
      const { flow } = snapshot;
      if (hasEnded(flow.status) && subjectsOf(flow.event).some((subject) => subjects.has(subject)))
        platform.hint(resultToFeed(snapshot));
      for (const [address, { filter }] of tails)
        if (passesTail(filter, flow)) platform.hint(toInbox(address, {}, encodeSnapshot(snapshot)));
    }
  }

  private hear({ subjects = [], tails = [] }: Following): void {
    const until = performance.now() + FOLLOWING_TTL_MS;
    for (const subject of subjects) putLast(this.subjects, subject, { until });
    for (const { address, filter } of tails) putLast(this.tails, address, { until, filter });
    this.forgetLapsed();
  }

  private forgetLapsed(): void {
    for (const followed of [this.subjects, this.tails]) {
      for (const [key, { until }] of followed) {
        if (until > performance.now()) break;
        followed.delete(key);
      }
    }
  }
}

function putLast<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
}
