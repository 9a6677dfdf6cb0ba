import fc from 'fast-check';
import type { RouteConfig } from '#config';
import { RouteIndex } from '#match';
import type { Principal } from '../http/principal.js';
import { Problem } from '../http/problem.js';
import { requireOwnChange } from './ownership.js';

const route = (routeId: string, matchWhen: object, rest = {}): RouteConfig => ({
  routeId,
  matchWhen,
  targets: [{ agent: routeId }],
  ...rest,
});
const shop = route('shop', { source: 'shop' });
const bank = route('bank', { source: 'bank' });
const rest = route('rest', {}, { priority: -1 });
const key: Principal = { name: 'shop', scopes: ['configure'], routes: ['shop', 'shop-2'] };

function refusal(caller: Principal, before: RouteConfig[], after: RouteConfig[]) {
  try {
    return requireOwnChange(caller, before, after);
  } catch (error) {
    if (error instanceof Problem && error.status === 403) return error.message;
    throw error;
  }
}

it.each<[string, RouteConfig[], RegExp | undefined]>([
  ['tune its route', [{ ...shop, level: 'L0', priority: 9 }, bank, rest], undefined],
  ['narrow it', [route('shop', { source: 'shop', eventType: 'paid' }), bank, rest], undefined],
  ['remove it', [bank, rest], undefined],
  ['add an unlisted id', [route('new', { source: 'x' }), shop, bank, rest], /do not include "new"/],
  ["change another's", [shop, { ...bank, targets: [] }, rest], /do not include "bank"/],
  ["remove another's", [shop, rest], /do not include "bank"/],
  ["reorder others'", [shop, rest, bank], /reorder/],
  ['widen its own', [route('shop', {}), bank, rest], /events of "bank"/],
  ['copy events', [route('shop-2', { source: 'bank' }, { continue: true }), shop, bank, rest], /events of "bank"/],
  ["take the catch-all's", [shop, route('shop-2', { source: 'x' }), bank, rest], /events of "rest"/],
])('a limited key tries to %s', (_what, after, expected) => {
  expect(refusal(key, [shop, bank, rest], after)).toEqual(expected && expect.stringMatching(expected));
});

it("keeps routes within the key's sources and agents, where they may go before a catch-all", () => {
  const limited = { ...key, sources: ['shop', 'x'], agents: ['shop', 'shop-2'] };
  const adding = (added: RouteConfig) => refusal(limited, [shop, bank, rest], [shop, added, bank, rest]);
  expect(adding(route('shop-2', { source: 'x' }))).toBeUndefined();
  expect(adding(route('shop-2', { source: 'y' }))).toMatch(/only this key's sources/);
  expect(adding(route('shop-2', { source: 'x' }, { targets: bank.targets }))).toMatch(/agents do not include "bank"/);
});

it("allows no change that takes or newly copies another route's event", () => {
  const name = fc.constantFrom('a', 'b');
  const shape = fc.record({
    matchWhen: fc.record({ source: name, eventType: name }, { requiredKeys: [] }),
    priority: fc.integer({ min: 0, max: 2 }),
    continue: fc.boolean(),
  });
  const events = ['a', 'b', 'c'].flatMap((source) => ['a', 'b', 'c'].map((eventType) => ({ source, eventType })));
  let allowed = 0;
  fc.assert(
    fc.property(fc.tuple(shape, shape, shape, shape), fc.nat(2), (shapes, at) => {
      const [old, mine, ...others] = shapes.map((s, n) => route(n < 2 ? 'shop' : `other-${n}`, {}, s));
      const [before, after] = [others.toSpliced(1, 0, old!), others.toSpliced(at, 0, mine!)];
      if (refusal(key, before, after)) return;
      allowed++;
      for (const event of events) {
        const [was, is] = [before, after].map((all) => new RouteIndex(all).match(event, () => ({})));
        const theirs = was!.filter((taken) => taken !== old);
        expect(is).toEqual(expect.arrayContaining(theirs));
        if (theirs.length > 0 && is!.includes(mine!)) expect(was).toContain(old);
      }
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(allowed).toBeGreaterThan(100);
});
