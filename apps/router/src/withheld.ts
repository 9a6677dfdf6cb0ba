import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { aliasOf, windowEndOf, type Flow } from '#flows';
import { LiveRecords, Platform } from '#platform';
import { Roster } from '#roster';

/** A record is withheld for between one and two of these. */
const TURN_MS = 150;
/** Once a window is over, only the live record shows a duplicate that the first event is still under way. */
const WINDOW_MARGIN_MS = 10_000;
/** Where most had to be stored after all, withholding only adds to their cost, and rests for this long. */
const REST_MS = 3000;

/**
 * Live records that are not stored yet. Under load most flows end before anyone could ask after them, and their records
 * would be most of what hot state is sent.
 */
@Injectable()
export class Withheld implements OnModuleDestroy {
  private newer = new Roster<string, string>();
  private older = new Roster<string, string>();
  private added = 0;
  private addedToOlder = 0;
  private restsUntil = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly platform: Platform) {}

  /** False if the record must be stored at once. */
  add(flow: Flow, encoded: string, nowMs: number): boolean {
    if (nowMs < this.restsUntil || aliasOf(flow)) return false;
    if (flow.claim && windowEndOf(flow) < nowMs + WINDOW_MARGIN_MS) return false;
    this.newer.set(flow.id, encoded);
    this.added++;
    this.timer ??= setInterval(() => void this.turn(), TURN_MS).unref();
    return true;
  }

  /** The record, which is then no longer withheld. */
  take(id: string): string | undefined {
    const encoded = this.newer.get(id) ?? this.older.get(id);
    if (encoded !== undefined && !this.newer.delete(id)) this.older.delete(id);
    return encoded;
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([this.turn(), this.turn()]);
  }

  private turn(): Promise<unknown> {
    const live = new LiveRecords();
    for (const [id, encoded] of this.older) live.addById(id, encoded);
    if (this.older.size > this.addedToOlder / 2) this.restsUntil = Date.now() + REST_MS;
    [this.older, this.addedToOlder] = [this.newer, this.added];
    [this.newer, this.added] = [new Roster(), 0];
    if (this.older.size === 0) this.timer = void clearInterval(this.timer);
    return live.store(this.platform.hot);
  }
}
