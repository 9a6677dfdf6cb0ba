import { Random } from '../random.js';
import { KINDS, nameOf, schedule } from './schedule.js';

it('gives one seed one schedule, which has every kind before any comes twice', () => {
  const planned = schedule(new Random(7), 100);
  expect(planned).toHaveLength(100);
  expect(schedule(new Random(7), 100)).toEqual(planned);
  expect(schedule(new Random(8), 100)).not.toEqual(planned);
  expect(new Set(planned.slice(0, KINDS.length).map(nameOf)).size).toBe(KINDS.length);
});

it('keeps only the kinds asked for, and refuses a pattern that names none', () => {
  expect(new Set(schedule(new Random(1), 5, /drain-router/).map(nameOf))).toEqual(new Set(['drain-router']));
  expect(() => schedule(new Random(1), 5, /flood/)).toThrow("No fault's name matches /flood/");
});
