import { Ticks } from './ticks.js';

const UNITS_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The length of a schedule such as `@every 90s`, and undefined for any other. */
export function intervalMsOf(schedule: string): number | undefined {
  const [, count, unit] = /^@every ([1-9]\d{0,7})([smhd])$/.exec(schedule) ?? [];
  return count ? Number(count) * UNITS_MS[unit as keyof typeof UNITS_MS] : undefined;
}

/** Ticks at equal distances, the first of them one distance after `sinceMs`. */
export class Interval extends Ticks {
  constructor(
    private readonly everyMs: number,
    private readonly sinceMs: number,
  ) {
    super();
  }

  next(afterMs: number): number {
    const { everyMs, sinceMs } = this;
    return sinceMs + (Math.max(0, Math.floor((afterMs - sinceMs) / everyMs)) + 1) * everyMs;
  }
}
