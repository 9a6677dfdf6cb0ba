import { createRequire } from 'node:module';

export const SECOND_MS = 1000;
const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
export const DAY_MS = 86_400_000;
/** The longest wait between two 29ths of February. */
const HORIZON_MS = 8 * 366 * DAY_MS;

type Fields = Record<'second' | 'minute' | 'hour' | 'dayOfMonth' | 'month' | 'dayOfWeek', Record<number, boolean>>;

export const nextMultiple = (ms: number, unitMs: number): number => (Math.floor(ms / unitMs) + 1) * unitMs;

/**
 * A cron expression over wall-clock times, each written as if it were UTC. It is parsed as @nestjs/schedule parses it,
 * by `cron`, whose version is pinned because the fields are private. Its own search takes a millisecond or more a tick,
 * and has no rule for a repeated hour.
 */
export class Pattern {
  readonly everyHour: boolean;
  private readonly fields: Fields;
  /** With both day fields restricted, a day need match only one. */
  private readonly eitherDay: boolean;

  /** Throws if the expression is not valid. */
  constructor(expression: string) {
    const { CronTime } = createRequire(import.meta.url)('cron') as typeof import('cron');
    this.fields = new CronTime(expression, 'UTC') as unknown as Fields;
    const count = (field: keyof Fields): number => Object.keys(this.fields[field]).length;
    this.everyHour = count('hour') === 24;
    this.eitherDay = count('dayOfMonth') < 31 && count('dayOfWeek') < 7;
  }

  /** The first match after `wallMs`, or Infinity. */
  next(wallMs: number): number {
    const { hour, minute, second } = this.fields;
    for (let at = nextMultiple(wallMs, SECOND_MS); at < wallMs + HORIZON_MS;) {
      const date = new Date(at);
      if (!this.hasDay(date)) at = nextMultiple(at, DAY_MS);
      else if (!hour[date.getUTCHours()]) at = nextMultiple(at, HOUR_MS);
      else if (!minute[date.getUTCMinutes()]) at = nextMultiple(at, MINUTE_MS);
      else if (!second[date.getUTCSeconds()]) at += SECOND_MS;
      else return at;
    }
    return Infinity;
  }

  private hasDay(date: Date): boolean {
    const { month, dayOfMonth, dayOfWeek } = this.fields;
    const matches = [dayOfMonth[date.getUTCDate()], dayOfWeek[date.getUTCDay()]];
    return month[date.getUTCMonth() + 1] === true && (this.eitherDay ? matches.some(Boolean) : matches.every(Boolean));
  }
}
