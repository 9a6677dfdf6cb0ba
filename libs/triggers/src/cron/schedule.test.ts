import { CronTime } from 'cron';
import fc from 'fast-check';
import { Schedule } from './schedule.js';

const NEW_YORK = 'America/New_York';

function ticks(expression: string, zone: string, from: string, count: number) {
  const schedule = new Schedule(expression, zone);
  let at = Date.parse(`${from}Z`);
  return Array.from({ length: count }, () => new Date((at = schedule.next(at))).toISOString().slice(5, 16));
}

const part = (min: number, max: number) => {
  const value = fc.integer({ min, max });
  return fc.oneof(
    fc.constant('*'),
    value.map(String),
    fc.integer({ min: 2, max: 7 }).map((step) => `*/${step}`),
    fc.tuple(value, value).map(([a, b]) => `${Math.min(a, b)}-${Math.max(a, b)}`),
  );
};
const expressions = fc
  .tuple(part(0, 59), part(0, 59), part(0, 23), part(1, 28), part(1, 12), part(0, 7))
  .map((parts) => parts.join(' '));
const moments = fc.integer({ min: Date.UTC(2021, 0), max: Date.UTC(2024, 0) });

describe('a schedule', () => {
  it('agrees with the cron package where clocks never change', () => {
    const agrees = fc.property(expressions, moments, (expression, at) => {
      const theirs = new CronTime(expression, 'Asia/Kolkata').getNextDateFrom(new Date(at), 'Asia/Kolkata');
      expect(new Schedule(expression, 'Asia/Kolkata').next(at)).toBe(theirs.toMillis());
    });
    fc.assert(agrees, { seed: 5, numRuns: 150 });
  });

  it.each([
    ['keeps local time', '0 9 * * *', NEW_YORK, '2027-03-13T00:00', ['03-13T14:00', '03-14T13:00']],
    ['fires at the end of a gap', '30 2 * * *', NEW_YORK, '2027-03-14T00:00', ['03-14T07:00', '03-15T06:30']],
    ['fires once for a whole gap', '*/30 2,3 * * *', NEW_YORK, '2027-03-14T00:00', ['03-14T07:00', '03-14T07:30']],
    ['fires once in a repeat', '30 1 * * *', NEW_YORK, '2027-11-07T00:00', ['11-07T05:30', '11-08T06:30']],
    ['does not fire if asked within a repeat', '30 1 * * *', NEW_YORK, '2027-11-07T06:10', ['11-08T06:30']],
    ['is hourly over a gap', '30 * * * *', NEW_YORK, '2027-03-14T06:00', ['03-14T06:30', '03-14T07:30']],
    ['is hourly over a repeat', '30 * * * *', NEW_YORK, '2027-11-07T05:00', ['11-07T05:30', '11-07T06:30']],
    ['knows half-hour gaps', '15 2 * * *', 'Australia/Lord_Howe', '2027-10-02T00:00', ['10-02T15:30', '10-03T15:15']],
    ['sees a gap from months away', '30 2 14 3 *', NEW_YORK, '2026-06-01T00:00', ['03-14T07:00', '03-14T06:30']],
  ])('%s', (_name, expression, zone, from, expected) => {
    expect(ticks(expression, zone, from, expected.length)).toEqual(expected);
  });

  it('finds the same latest ticks as a walk', () => {
    const agrees = fc.property(expressions, moments, fc.nat(20), fc.nat(25), (expression, from, count, limit) => {
      const schedule = new Schedule(expression, NEW_YORK);
      const walked = [schedule.next(from)];
      while (walked.length <= count) walked.push(schedule.next(walked.at(-1)!));
      expect(schedule.latest(from, walked.at(-1)!, limit)).toEqual(limit ? walked.slice(-limit) : []);
    });
    fc.assert(agrees, { seed: 5, numRuns: 40 });
  });

  it('does not walk through decades of downtime', () => {
    const now = Date.UTC(2027, 0);
    expect(new Schedule('* * * * * *').latest(0, now, 2)).toEqual([now - 1000, now]);
  });
});
