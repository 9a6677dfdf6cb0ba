import { restAfter, retryAfterMs } from './backoff.js';
import { DEFAULT_OPTIONS } from './options.js';

it('backs off from a second, and pauses for ten minutes at the third failure', () => {
  expect([1, 2, 3, 4].map((failures) => restAfter(failures, 0, DEFAULT_OPTIONS))).toEqual([
    1000, 2000, 600_000, 600_000,
  ]);
  expect(restAfter(1, 30_000, DEFAULT_OPTIONS)).toBe(30_000);
});

it('reads Retry-After in seconds and as a date, up to a day', () => {
  const now = Date.parse('2027-01-01T00:00:00Z');
  const headers = [
    '7',
    'Fri, 01 Jan 2027 00:01:00 GMT',
    'Thu, 01 Jan 2026 00:00:00 GMT',
    'soon',
    undefined,
    '9999999999',
  ];
  expect(headers.map((header) => retryAfterMs(header, now))).toEqual([7000, 60_000, 0, 0, 0, 86_400_000]);
});
