import { slopePerHour, totalsOf } from './samples.js';

it("adds a process's threads, and no other process's", () => {
  const sample = (pid, thread, heap) => ({ pid, thread, heap, at: 0, external: 0, rss: 0 });
  const samples = [sample(1, 0, 10), sample(1, 1, 3), sample(2, 1, 100), sample(1, 1, 4), sample(1, 0, 11)];
  expect(totalsOf(samples, 1).map(({ heap }) => heap)).toEqual([10, 15]);
});

it('finds a slow leak, and none in a burst', () => {
  const minutes = (valueAt) => Array.from({ length: 30 }, (_, n) => ({ at: n * 60_000, value: valueAt(n) }));
  expect(slopePerHour(minutes((n) => 50 + n / 20))).toBeCloseTo(3);
  expect(slopePerHour(minutes((n) => (n > 27 ? 90 : 50)))).toBe(0);
});
