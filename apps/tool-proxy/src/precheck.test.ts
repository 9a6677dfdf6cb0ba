import { saysItHappened } from './precheck.js';

it.each([
  [true, [true, { found: true }, { id: 0 }, [{ id: 1 }], { rows: [{ exists: true }] }]],
  [false, [false, null, [], { rows: [] }, { id: 1, applied: false }, { rows: [{ exists: false }] }]],
  [undefined, ['no', 0, {}, { id: null }, { found: 'false' }, { rows: [{ count: 0 }] }]],
])('reads these answers as %s', (finding, answers) => {
  expect(answers.map(saysItHappened)).toEqual(answers.map(() => finding));
});
