import fc from 'fast-check';
import { compileMatch, explainRoutes, mayOverlap, RouteIndex } from './index.js';
import { event, matchWhen, routes } from './test/arbitraries.js';

describe('mayOverlap', () => {
  it.each<[unknown, unknown, boolean]>([
    ['a', 'b', false],
    [['a', 'b'], ['b', 'c'], true],
    [{ $prefix: 'shop.' }, { $prefix: 'bank.' }, false],
    [{ $prefix: 'shop.' }, { $prefix: 'shop.eu' }, true],
    [{ $not: 'a' }, 'a', false],
    [{ $not: { $prefix: 'a' } }, { $prefix: 'ab' }, false],
    [{ $gt: 5 }, { $lte: 5 }, false],
    [{ $gte: 5 }, { $lte: 5 }, true],
    [{ $exists: false }, { inner: 1 }, false],
    [{ $regex: '^a' }, 'b', false],
    [{ x: 1 }, { y: 1 }, true],
  ])('judges %j and %j', (a, b, expected) => {
    expect(mayOverlap({ field: a }, { field: b })).toBe(expected);
    expect(mayOverlap({ field: b }, { field: a })).toBe(expected);
  });

  it('never denies an overlap that an event shows', () => {
    const events = fc.sample(event, { seed: 2, numRuns: 500 });
    const tests = fc.sample(matchWhen, { seed: 3, numRuns: 200 }).map(({ payload }) => ({ payload }));
    const matched = tests.map((test) => events.map(compileMatch(test)));
    const pairs = tests.flatMap((a, i) =>
      tests.slice(0, i + 1).flatMap((b, j) => (mayOverlap(a, b) ? [] : { a, b, i, j })),
    );
    expect(pairs.length).toBeGreaterThan(tests.length);
    expect(pairs.filter(({ i, j }) => matched[j]!.some((hit, at) => hit && matched[i]![at]))).toEqual([]);
  });
});

it('explains as taken exactly the routes that the index takes', () => {
  fc.assert(
    fc.property(routes, event, (unnamed, subject) => {
      const all = unnamed.map((route, at) => ({ ...route, routeId: `r${at}` }));
      const taken = explainRoutes(all, subject).flatMap(({ route, reason }) => (reason ? [] : route));
      expect(taken).toEqual(new RouteIndex(all).match(subject, () => subject.payload));
    }),
    { seed: 1, numRuns: 100 },
  );
});
