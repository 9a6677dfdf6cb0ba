import { untilTick } from './time.js';

it('rests until the next tick, and not twice for one whose timer fired early', () => {
  expect([5000, 5003, 5400, 5989, 5999].map((nowMs) => untilTick(1000, nowMs))).toEqual([1000, 997, 600, 11, 1001]);
});
