import { fileTurn, type FileFacts } from './file-turn.js';

const oldReplica: FileFacts = { mine: 'A', before: undefined, last: 'B', isKnown: true, lastIsHeld: true };

it.each<[string, Partial<FileFacts>, string]>([
  ['an old replica in a rolling update', {}, 'wait'],
  ['a restart with the same files', { last: 'A' }, 'unchanged'],
  ['new files', { isKnown: false }, 'apply'],
  ['a revert by editing', { before: 'B' }, 'apply'],
  ['a revert by deploying, once it is complete', { lastIsHeld: false }, 'apply'],
  ['a replica whose mount lags two edits behind', { before: 'older' }, 'wait'],
])('%s', (_what, facts, expected) => {
  expect(fileTurn({ ...oldReplica, ...facts })).toBe(expected);
});
