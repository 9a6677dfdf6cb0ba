import { ceiling, pathsOf, rates } from './series.js';

it('leaves a gap where a value is unknown, rather than drawing zero', () => {
  expect(pathsOf([0, 10, null, 5, null], 10).line).toBe('M0,100L25,0h0M75,50h0');
  expect(pathsOf([null, null], 1)).toEqual({ line: '', area: '' });
});

it('ends an axis at a round number that the data fits under', () => {
  expect([0, 0.5, 1, 17, 81, 2400].map((value) => +ceiling(value).toFixed(3))).toEqual([1, 0.6, 1, 20, 100, 3000]);
});

it('gives no rate for the step that is under way', () => {
  expect(rates([null, 20, 3], 0.1)).toEqual([null, 2, null]);
});
