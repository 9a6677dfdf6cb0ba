import fc from 'fast-check';
import { compileMatch, RouteIndex, type MatchWhen, type Routable } from './index.js';
import { event, routes } from './test/arbitraries.js';

function scan(all: Routable[], subject: object) {
  const taken: number[] = [];
  let readsPayload = false;
  for (const route of all.toSorted((a, b) => (b.priority ?? 0) - (a.priority ?? 0))) {
    const { payload, ...head } = route.matchWhen;
    readsPayload ||= payload !== undefined && compileMatch(head)(subject);
    if (!compileMatch(route.matchWhen)(subject)) continue;
    taken.push(all.indexOf(route));
    if (!route.continue) break;
  }
  return { taken, readsPayload };
}

describe('RouteIndex', () => {
  it('agrees with trying every route in turn, and reads the payload no more than that would', () => {
    fc.assert(
      fc.property(routes, fc.array(event, { minLength: 10 }), (all, events) => {
        const index = new RouteIndex(all);
        for (const subject of events) {
          let reads = 0;
          const taken = index.match(subject, () => (reads++, subject.payload));
          const expected = scan(all, subject);
          expect(taken.map((route) => all.indexOf(route))).toEqual(expected.taken);
          expect(reads).toBeLessThanOrEqual(Number(expected.readsPayload));
        }
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it.each<[string, (n: number) => MatchWhen]>([
    ['eventType', (n) => ({ eventType: `t${n}.x` })],
    ['source', (n) => ({ eventType: 't7.x', source: [`s${n}`, 'shared'] })],
    ['prefix', (n) => ({ eventType: { $prefix: `t${n}.` } })],
    ['one payload field', (n) => ({ eventType: 't7.x', payload: { kind: 'a', tenant: { id: n } } })],
    ['a payload prefix', (n) => ({ payload: { path: { $prefix: `/${n}/` } } })],
  ])('reads as few fields for 1,000 routes as for 10 that differ by %s', (_name, matchWhen) => {
    const fieldReads = (count: number) => {
      let reads = 0;
      const counted = <T extends object>(target: T) =>
        new Proxy(target, { get: (...at) => (reads++, Reflect.get(...at)) });
      const all = Array.from({ length: count }, (_, at) => ({ matchWhen: matchWhen(count - 1 - at) }));
      const payload = counted({ kind: 'a', tenant: { id: 7 }, path: '/7/a' });
      const taken = new RouteIndex(all).match(counted({ eventType: 't7.x', source: 's7' }), () => payload);
      expect(taken).toEqual([{ matchWhen: matchWhen(7) }]);
      return reads;
    };
    expect(fieldReads(1000)).toBe(fieldReads(10));
  });
});
