import { DAY_MS } from './pattern.js';

/** A time zone's offsets from UTC. No zone changes its offset twice within a day. */
export class Zone {
  private readonly format: Intl.DateTimeFormat;

  /** Throws a RangeError for an unknown name. */
  constructor(timeZone: string) {
    this.format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset', year: 'numeric' });
  }

  offsetMs(atMs: number): number {
    const [, sign, hours = 0, minutes = 0] = /GMT(?:(.)(\d\d):(\d\d))?/.exec(this.format.format(atMs))!;
    return (sign === '+' ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  }

  /** The first moment up to `toMs` whose offset is not that of `fromMs`. */
  firstChange(fromMs: number, toMs: number): number | undefined {
    const offsetMs = this.offsetMs(fromMs);
    for (let low = fromMs; low < toMs; low += DAY_MS) {
      let high = Math.min(low + DAY_MS, toMs);
      if (this.offsetMs(high) === offsetMs) continue;
      while (high - low > 1) {
        const middle = Math.floor((low + high) / 2);
        if (this.offsetMs(middle) === offsetMs) low = middle;
        else high = middle;
      }
      return high;
    }
    return undefined;
  }

  /** The clocks showed this time once already, before they went back. */
  isRepeat(atMs: number): boolean {
    const earlierMs = this.offsetMs(atMs - DAY_MS);
    const setBackMs = earlierMs - this.offsetMs(atMs);
    return setBackMs > 0 && this.offsetMs(atMs - setBackMs) === earlierMs;
  }
}
