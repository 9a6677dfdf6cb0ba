import fc from 'fast-check';
import { arbitrate, CONTENDERS, readNeeds, type Claim } from '#commons';
import type { Database } from '#state';
import { addClaims, endClaims, listClaims, saveJudged, type NewClaim } from './claims.js';
import { contendingClaims } from './contenders.js';
import { withLedger } from './test/ledger.js';

describe('a change of claims', () => {
  let db: Database;
  withLedger('postgres', (opened) => (db = opened));

  const claim = (id: string, resources: unknown, more: Partial<NewClaim> = {}): NewClaim => ({
    ...{ id, claimId: id, eventId: id, run: 0, agent: 'a', chain: [], owner: false, awaitedBy: [], ancestors: [] },
    needs: readNeeds(resources, { disk: { capacity: 30 } }),
    subject: { id, eventId: id },
    ...more,
  });
  const all = () => listClaims(db, {}, 1000);
  const idsOf = (claims: Pick<Claim, 'claimId'>[]) => claims.map(({ claimId }) => claimId);
  /** Returns the claims that were read for it. */
  async function change(asked: NewClaim[], ended: string[] = []) {
    const freed = await endClaims(db, ended);
    await addClaims(db, asked);
    const needs = [...freed, ...asked.flatMap(({ needs }) => needs)];
    const claims = await contendingClaims(db, { needs, ids: asked.map(({ id }) => id) });
    const waiting = claims.filter(({ state }) => state !== 'held');
    arbitrate(claims);
    await saveJudged(db, waiting);
    return claims;
  }
  async function endAll() {
    await endClaims(
      db,
      (await db.query<{ id: string }>('SELECT id FROM claims')).map(({ id }) => id),
    );
    expect(await db.query('SELECT queue FROM claim_queues UNION SELECT queue FROM claim_labels')).toEqual([]);
  }
  afterEach(endAll);

  it('reads the earliest and the strongest of a long queue, and those that a holder waits for', async () => {
    const crowd = Array.from({ length: 100 }, (_, n) => claim(`c${n}`, ['f', `own/${n}`]));
    await change([claim('holder', 'f')]);
    await change([...crowd, claim('strong', 'f', { owner: true }), claim('elsewhere', 'g')]);
    await change([claim('child', 'g', { awaitedBy: ['holder'] })]);
    const earliest = idsOf(crowd.slice(0, CONTENDERS));
    expect(idsOf(await change([], ['c99']))).toEqual(['holder', ...earliest, 'strong', 'elsewhere', 'child']);
  });

  it('reads nothing of other resources, though all of them read one in common', async () => {
    const on = (name: string, n: number) => claim(name + n, [`files/${n}`, { resource: 'config', mode: 'shared' }]);
    await change(['h', 'd'].flatMap((name) => Array.from({ length: 30 }, (_, n) => on(name, n))));
    expect(await change([], ['h7'])).toMatchObject([{ claimId: 'd7', state: 'held' }]);
  });

  it('reads as many amounts as could fit', async () => {
    await change([claim('whole', 'disk')]);
    await change(Array.from({ length: 40 }, (_, n) => claim(`c${n}`, { resource: 'disk', amount: 1 })));
    await change([], ['whole']);
    expect(await listClaims(db, { state: 'held' }, 100)).toHaveLength(30);
  });

  it('decides as it would with every claim in view', async () => {
    const need = fc.oneof(
      fc.record({
        resource: fc.constantFrom('a', 'a/x', 'a/x/1', 'a/y', 'b', 'c', 'd', 'disk/part'),
        mode: fc.constantFrom('shared', 'exclusive'),
      }),
      fc.record({ resource: fc.constant('disk'), amount: fc.integer({ min: 8, max: 30 }) }),
    );
    const move = fc.record({
      resources: fc.uniqueArray(need, { minLength: 1, maxLength: 2, selector: ({ resource }) => resource }),
      owner: fc.boolean(),
      parent: fc.option(fc.nat(), { freq: 2 }),
      ends: fc.nat(),
    });
    let refusals = 0;
    for (const [n, { resources, owner, parent, ends }] of fc.sample(move, { seed: 9, numRuns: 150 }).entries()) {
      const before = await all();
      const holders = before.filter(({ state }) => state === 'held');
      const ended = before.length > 7 ? [before[ends % before.length]!.claimId] : [];
      const awaitedBy = parent === null || holders.length === 0 ? [] : [holders[parent % holders.length]!.id];
      const asked = claim(`c${n}`, resources, { owner, awaitedBy });
      const expected: Claim[] = before.filter(({ claimId }) => !ended.includes(claimId));
      expected.push({ ...asked, state: 'asked', passes: 0, place: Number.MAX_SAFE_INTEGER });
      arbitrate(expected);
      await change([asked], ended);
      const open = expected.filter(({ state }) => state !== 'refused');
      refusals += expected.length - open.length;
      expect(await all()).toMatchObject(open.map(({ claimId, state, passes }) => ({ claimId, state, passes })));
    }
    expect(refusals).toBeGreaterThan(0);
  });
});
