import { duration } from './format.js';

it('picks a unit for a duration', () => {
  expect([0, 999, 1500, 90_000, 7 * 86_400_000].map(duration)).toEqual(['0 ms', '999 ms', '1.5 s', '1.5 min', '7 d']);
});

it('keeps a fraction of a short time, and shows no time as negative', () => {
  expect([0.42, 250.4, -3000].map(duration)).toEqual(['0.4 ms', '250 ms', '0 ms']);
});
