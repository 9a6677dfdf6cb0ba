import { Injectable } from '@nestjs/common';
import { aliasOf, windowEndOf, type Flow } from '#flows';
import { LiveRecords, Platform } from '#platform';
import { Roster } from '#roster';
import { deferred } from '#support';

/** A record is withheld for between one and two of these. */
const TURN_MS = 150;
/** Once a window is over, only the live record shows a duplicate that the first event is still under way. */
const WINDOW_MARGIN_MS = 10_000;
/** Where most had to be stored after all, withholding only adds to their cost, and rests for this long. */
const REST_MS = 3000;

/** The records of one batch of events, whose offsets must wait for them, or a crash would leave those flows unseen. */
export class Crowd {
  size = 0;
  readonly settled = deferred();

  leave(): void {
    if (--this.size === 0) this.settled.resolve();
  }
}

type Records = Roster<string, { encoded: string; crowd: Crowd }>;

/**
 * Live records that are not stored yet. Under load most flows end before anyone could ask after them, and their records
 * would be most of what hot state is sent.
 */
@Injectable()
export class Withheld {
  private newer: Records = new Roster();
  private older: Records = new Roster();
  private added = 0;
  private addedToOlder = 0;
  private restsUntil = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly platform: Platform) {}

  /** False if the record must be stored at once. */
  add(flow: Flow, encoded: string, crowd: Crowd, nowMs: number): boolean {
    if (nowMs < this.restsUntil || aliasOf(flow) || this.newer.has(flow.id) || this.older.has(flow.id)) return false;
    if (flow.claim && windowEndOf(flow) < nowMs + WINDOW_MARGIN_MS) return false;
    this.newer.set(flow.id, { encoded, crowd });
    crowd.size++;
    this.added++;
    this.timer ??= setInterval(() => void this.turn(), TURN_MS).unref();
    return true;
  }

  /** The record, which is then no longer withheld. */
  take(id: string): string | undefined {
    const record = this.newer.get(id) ?? this.older.get(id);
    if (record && !this.newer.delete(id)) this.older.delete(id);
    record?.crowd.leave();
    return record?.encoded;
  }

  private async turn(): Promise<void> {
    const due = this.older;
    if (due.size > this.addedToOlder / 2) this.restsUntil = Date.now() + REST_MS;
    [this.older, this.addedToOlder] = [this.newer, this.added];
    [this.newer, this.added] = [new Roster(), 0];
    if (this.older.size === 0) this.timer = void clearInterval(this.timer);
    const live = new LiveRecords();
    for (const [id, { encoded }] of due) live.addById(id, encoded);
    await live.store(this.platform.hot);
    for (const { crowd } of due.values()) crowd.leave();
  }
}
