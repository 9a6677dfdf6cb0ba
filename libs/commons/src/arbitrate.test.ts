import fc from 'fast-check';
import { arbitrate, MAX_PASSES, overlap, readNeeds, type Claim, type ResourceNeed } from './index.js';

const CAPACITIES = { disk: { capacity: 10 }, 'a/net': { capacity: 4 } };
let places = 0;

function claim(agent: string, resources: unknown, more: Partial<Claim> = {}): Claim {
  const id = `e${++places}`;
  const needs = readNeeds(resources, CAPACITIES);
  const standing = { chain: [], owner: false, passes: 0, place: places };
  return { claimId: id, id, eventId: id, run: 0, awaitedBy: [], agent, needs, state: 'asked', ...standing, ...more };
}
const chain = (length: number) => ({ chain: Array.from({ length }, (_, n) => `c${n}`) });
const shared = (resource: string) => ({ resource, mode: 'shared' });
const judged = (...claims: Claim[]) =>
  arbitrate(claims).map(({ claim, outcome, reason, rival }) => `${claim.agent} ${outcome} ${reason} ${rival?.agent}`);

describe('a conflict', () => {
  it.each([
    ['chain', { owner: true, ...chain(1) }, chain(2)],
    ['owner', chain(1), { owner: true, ...chain(1) }],
    ['overdue', chain(9), { passes: MAX_PASSES }],
  ])('goes to the later claim on the ground of %s', (ground, first, second) => {
    expect(judged(claim('a', 'f', first), claim('b', 'f', second))).toEqual([
      `a deferred ${ground} b`,
      `b granted ${ground} a`,
    ]);
  });

  it('goes to the earlier of equals', () => {
    expect(judged(claim('a', 'f'), claim('b', 'f'))).toEqual(['b deferred earlier a', 'a granted earlier b']);
  });

  it('leaves work under way alone, however strong the newcomer', () => {
    expect(judged(claim('a', 'f', { state: 'held' }), claim('b', 'f/g', chain(9)))).toEqual(['b deferred held a']);
  });

  it('does not arise between siblings, readers or amounts that fit', () => {
    const resources = [
      'logs/a',
      'logs/ab',
      shared('d'),
      shared('d/x'),
      ...[4, 6].map((amount) => ({ resource: 'disk', amount })),
    ];
    const claims = resources.map((each) => claim('a', each));
    expect(judged(...claims)).toEqual([]);
    expect(claims.every(({ state }) => state === 'held')).toBe(true);
  });

  it('refuses one of two holders that each ask for what the other has', () => {
    const [a, b] = [claim('a', 'x', { state: 'held' }), claim('b', 'y', { state: 'held' })];
    const more = [claim('a', 'y', { id: a.id, state: 'deferred' }), claim('b', 'x', { id: b.id })];
    expect(judged(a, b, ...more)).toEqual(['b deferred held a', 'b refused deadlock a']);
  });

  it('leaves a crowd of sub-agents queued, and refuses only the one that waits for their parent', () => {
    const parent = claim('parent', 'x', { state: 'held' });
    const crowd = Array.from({ length: 1000 }, () =>
      claim('child', 'y', { awaitedBy: [parent.id], state: 'deferred' }),
    );
    const claims = [parent, claim('other', 'y', { state: 'held' }), ...crowd];
    expect(judged(...claims, claim('last', 'x', { awaitedBy: [parent.id] }))).toEqual([
      'last deferred held parent',
      'last refused deadlock parent',
    ]);
  });

  it('lets a sub-agent pass a claim that is waiting for its parent', () => {
    const parent = claim('parent', 'x', { state: 'held' });
    const both = claim('other', ['x', 'y'], { state: 'deferred' });
    const child = claim('child', 'y', { awaitedBy: [parent.id] });
    arbitrate([parent, both, child]);
    expect([both.state, child.state]).toEqual(['deferred', 'held']);
  });
});

describe('whatever is claimed', () => {
  const need = fc.oneof(
    fc.record({
      resource: fc.constantFrom('a', 'a/x', 'a/x/1', 'a/y', 'b', 'c', 'disk/part'),
      mode: fc.constantFrom('shared', 'exclusive'),
    }),
    fc.record({ resource: fc.constant('disk'), amount: fc.integer({ min: 1, max: 10 }) }),
    fc.record({ resource: fc.constant('a/net'), amount: fc.integer({ min: 1, max: 4 }) }),
  );
  const request = fc.record({
    resources: fc.uniqueArray(need, { minLength: 1, maxLength: 3, selector: ({ resource }) => resource }),
    length: fc.nat(3),
    owner: fc.boolean(),
    /** Which holder asks for more, if one does, and whether through a sub-agent. */
    within: fc.option(fc.tuple(fc.nat(), fc.boolean()), { freq: 2 }),
  });
  type Request = typeof request extends fc.Arbitrary<infer T> ? T : never;

  /** Written apart from the rules' own index, pair by pair. */
  function areCompatible(held: Claim[]) {
    const clash = (a: ResourceNeed, b: ResourceNeed) =>
      overlap(a.resource, b.resource) && [a.mode, b.mode].includes('exclusive');
    const needs = held.flatMap(({ needs }) => needs);
    const used = (resource: string) =>
      needs.reduce((sum, each) => sum + (each.resource === resource && each.mode === 'counted' ? each.amount : 0), 0);
    return (
      held.every((a) => held.every((b) => a === b || !a.needs.some((x) => b.needs.some((y) => clash(x, y))))) &&
      Object.entries(CAPACITIES).every(([resource, { capacity }]) => used(resource) <= capacity)
    );
  }

  class World {
    claims: Claim[] = [];
    refusals = 0;

    get held() {
      return this.claims.filter(({ state }) => state === 'held');
    }

    ask({ resources, length, owner, within }: Request, nests: boolean) {
      const holder = nests && within ? this.held[within[0] % this.held.length] : undefined;
      const { id, awaitedBy } = holder ?? {};
      const family = holder && (within![1] ? { awaitedBy: [...awaitedBy!, id!] } : { id, awaitedBy });
      const asked = claim('agent', resources, { ...chain(length), owner, ...family });
      this.claims.push(asked);
      return asked;
    }

    /** A holder can finish only once nothing that it waits for is open. False if none can. */
    finishOne(pick: number) {
      const waitsFor = ({ id }: Claim, other: Claim) =>
        other.awaitedBy.includes(id) || (other.id === id && other.state !== 'held');
      const able = this.held.filter((holder) => !this.claims.some((other) => waitsFor(holder, other)));
      this.claims = this.claims.filter((each) => each !== able[pick % able.length]);
      return able.length > 0;
    }

    judge() {
      const before = this.held;
      arbitrate(this.claims);
      if (before.some(({ state }) => state !== 'held')) throw new Error('A holder was pre-empted.');
      if (!areCompatible(this.held)) throw new Error('Incompatible claims are held at once.');
      this.refusals += this.claims.filter(({ state }) => state === 'refused').length;
      this.claims = this.claims.filter(({ state }) => state !== 'refused');
    }
  }

  it.each([
    ['each run claims once', false],
    ['holders and their sub-agents claim more', true],
  ])('holders are compatible and never pre-empted, and nothing deadlocks, when %s', (_name, nests) => {
    let refusals = 0;
    const moves = fc.array(fc.oneof(fc.array(request, { minLength: 1, maxLength: 3 }), fc.nat()), {
      minLength: 20,
      maxLength: 40,
    });
    const property = fc.property(moves, (list) => {
      const world = new World();
      for (const move of list) {
        if (typeof move === 'number') world.finishOne(move);
        else for (const each of move) world.ask(each, nests);
        world.judge();
      }
      while (world.finishOne(0)) world.judge();
      expect(world.claims).toEqual([]);
      refusals += world.refusals;
    });
    fc.assert(property, { seed: 9, numRuns: 120 });
    expect(refusals > 0).toBe(nests);
  });

  it('the weakest claim is granted although stronger ones never stop coming', () => {
    const property = fc.property(request, fc.array(request, { minLength: 1, maxLength: 5 }), (weak, stream) => {
      const world = new World();
      const stronger = (turn: number) => world.ask({ ...stream[turn % stream.length]!, length: 5 + turn }, false);
      for (let turn = 0; turn < 4; turn++) stronger(turn);
      world.judge();
      const victim = world.ask({ ...weak, length: 0, owner: false }, false);
      // Each of the five can be passed only so often, and then has to wait only for those before it.
      for (let turn = 4; turn < 4 + 5 * (MAX_PASSES + 2) && victim.state !== 'held'; turn++) {
        stronger(turn);
        world.judge();
        world.finishOne(0);
        world.judge();
      }
      expect(victim.state).toBe('held');
    });
    fc.assert(property, { seed: 9, numRuns: 300 });
  });
});
