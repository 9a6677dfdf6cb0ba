import fc from 'fast-check';
import { vouchedAncestors } from './chain.js';

const descent = (...agents: string[]) => ({ agents, ancestors: agents.map((_agent, n) => `e${n}`) });

describe('the ancestors that count for a claim', () => {
  it('are one for each other agent that led to it', () => {
    expect(vouchedAncestors('me', descent('a', 'b', 'b', 'a', 'c'))).toEqual(['e0', 'e1', 'e4']);
    expect(vouchedAncestors('me', undefined)).toEqual([]);
  });

  it('cannot be added to by anything that the claimant sets going', () => {
    const agents = (...names: string[]) => fc.array(fc.constantFrom(...names));
    const property = fc.property(agents('a', 'b'), agents('a', 'b', 'c', 'd', 'me'), (before, after) => {
      expect(vouchedAncestors('me', descent(...before, 'me', ...after))).toEqual(
        vouchedAncestors('me', descent(...before)),
      );
    });
    fc.assert(property, { seed: 9 });
  });

  it('are none after a platform event, which an agent can bring about', () => {
    expect(vouchedAncestors('me', { ...descent('a'), platform: ['CLAIM_VERDICT'] })).toEqual([]);
  });
});
