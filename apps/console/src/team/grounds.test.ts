import { groundsOf } from './grounds.js';

const party = (agent, length) => ({ agent, chain: Array(length).fill('event') });

it.each([
  ['granted', 'chain', 3, 'ours has the fuller chain: 3 against 2.'],
  ['deferred', 'chain', 1, 'theirs has the fuller chain: 2 against 1.'],
  ['granted', 'owner', 2, 'ours is the owner.'],
  ['deferred', 'earlier', 2, 'theirs asked first.'],
  ['refused', 'deadlock', 2, 'theirs holds it and cannot end while ours waits.'],
])('speaks of the side that went first: %s by %s', (outcome, reason, length, sentence) => {
  expect(groundsOf({ outcome, reason, claim: party('ours', length), rival: party('theirs', 2) })).toBe(sentence);
});
