import fc from 'fast-check';
import { compileMatch, shadowedRoutes, shadows } from './index.js';
import { event, matchWhen, routes } from './test/arbitraries.js';

describe('shadows', () => {
  it.each<[unknown, unknown]>([
    [{}, 'a'],
    [['a', 'b'], 'a'],
    [{ $prefix: 'a' }, ['ab', { $prefix: 'ac' }]],
    [['b', { $prefix: 'a' }], { $prefix: 'ab' }],
    [{ $gte: 1 }, { $gt: 1n }],
    [{ $lt: 5 }, { $lte: 4, $gt: 0 }],
    [{ $exists: true }, { inner: 1 }],
    [{ $not: 'a' }, { $not: ['a', 'b'] }],
    [{ $regex: '^a' }, 'ab'],
    [
      { x: 1 },
      [
        { x: 1, y: 1 },
        { x: 1, y: 2 },
      ],
    ],
  ])('proves case %#, and not its reverse', (wide, narrow) => {
    expect(shadows({ field: wide }, { field: narrow })).toBe(true);
    expect(shadows({ field: narrow }, { field: wide })).toBe(false);
  });

  it('is never contradicted by an event', () => {
    const events = fc.sample(event, { seed: 2, numRuns: 500 });
    const tests = fc.sample(matchWhen, { seed: 3, numRuns: 200 }).map(({ payload }) => ({ payload }));
    const matched = tests.map((test) => events.map(compileMatch(test)));
    const pairs = tests.flatMap((a, i) => tests.flatMap((b, j) => (shadows(a, b) ? { a, b, i, j } : [])));
    expect(pairs.length).toBeGreaterThan(tests.length);
    expect(pairs.filter(({ i, j }) => matched[j]!.some((hit, at) => hit && !matched[i]![at]))).toEqual([]);
  });
});

describe('shadowedRoutes', () => {
  it('finds what comparing every pair finds', () => {
    fc.assert(
      fc.property(routes, (all) => {
        const ordered = all.toSorted((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
        const expected = ordered.flatMap((route, at) => {
          const by = ordered.slice(0, at).find((other) => !other.continue && shadows(other.matchWhen, route.matchWhen));
          return by ? [{ route, by }] : [];
        });
        expect(shadowedRoutes(all)).toEqual(expected);
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});
