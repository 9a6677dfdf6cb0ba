import { Pattern } from './pattern.js';
import { Ticks } from './ticks.js';
import { Zone } from './zone.js';

/**
 * The moments at which a cron expression fires in a zone. One that names its hours fires once for a time that repeats,
 * the first time, and once at the end of a gap for all the times in it. One that runs every hour follows real time.
 */
export class Schedule extends Ticks {
  private readonly pattern: Pattern;
  private readonly zone: Zone;

  constructor(expression: string, timezone = 'UTC') {
    super();
    this.pattern = new Pattern(expression);
    this.zone = new Zone(timezone);
  }

  next(afterMs: number): number {
    const { pattern, zone } = this;
    for (let fromMs = afterMs + 1; ;) {
      const offsetMs = zone.offsetMs(fromMs);
      const gapMs = offsetMs - zone.offsetMs(fromMs - 1);
      const skipped = gapMs > 0 && pattern.next(fromMs - 1 + offsetMs - gapMs) < fromMs + offsetMs;
      if (skipped && !pattern.everyHour) return fromMs;
      const tickMs = pattern.next(fromMs - 1 + offsetMs) - offsetMs;
      if (tickMs === Infinity) return tickMs;
      const changeMs = zone.firstChange(fromMs, tickMs);
      if (changeMs === undefined && (pattern.everyHour || !zone.isRepeat(tickMs))) return tickMs;
      fromMs = changeMs ?? tickMs + 1;
    }
  }
}
