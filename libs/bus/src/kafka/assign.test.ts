import fc from 'fast-check';
import { assign } from './assign.js';

it('deals every partition once, evenly, to subscribers only, and alike for like topics', () => {
  const subscriptions = fc.array(fc.subarray(['a', 'b', 'c']), { minLength: 1, maxLength: 6 });
  const property = fc.property(subscriptions, fc.integer({ min: 1, max: 12 }), (members, count) => {
    const shares = assign(
      members.map((topics, id) => ({
        memberId: `m${id}`,
        topics: new Map(topics.flatMap((topic) => [topic, `${topic}-twin`].map((name) => [name, count]))),
      })),
    );
    for (const topic of new Set(members.flat())) {
      const dealt = members.flatMap((topics, id) =>
        topics.includes(topic) ? [shares.get(`m${id}`)[topic] ?? []] : [],
      );
      expect(dealt.flat().sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
      const sizes = dealt.map(({ length }) => length);
      expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
      for (const [id, topics] of members.entries()) {
        const share = shares.get(`m${id}`);
        expect(share[`${topic}-twin`]).toEqual(share[topic]);
        if (!topics.includes(topic)) expect(share[topic]).toBeUndefined();
      }
    }
  });
  fc.assert(property, { seed: 1 });
});
