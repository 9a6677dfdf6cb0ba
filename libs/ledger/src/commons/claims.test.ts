import type { Database } from '#state';
import { changeClaims, CONTENDERS, contendingClaims, saveJudged, type NewClaim } from './claims.js';
import { withLedger } from './test/ledger.js';

describe('a long queue for one resource', () => {
  let db: Database;
  withLedger('postgres', (opened) => (db = opened));

  it('is read by its earliest, its strongest and those that a holder waits for', async () => {
    const claim = (id: string, more: Partial<NewClaim> = {}): NewClaim => ({
      ...{ id, claimId: id, eventId: id, run: 0, agent: 'a', chain: [], owner: false, awaitedBy: [], ancestors: [] },
      needs: [{ resource: 'f', mode: 'exclusive' }],
      subject: { id, eventId: id },
      ...more,
    });
    const crowd = Array.from({ length: 100 }, (_, n) => claim(`c${n}`));
    const late = [claim('strong', { owner: true }), claim('child', { awaitedBy: ['root', 'holder'] })];
    await changeClaims(db, [claim('holder'), ...crowd, ...late], []);
    const asked = await contendingClaims(db);
    expect(asked).toHaveLength(103);
    await saveJudged(
      db,
      asked.map((each) => ({ ...each, state: each.id === 'holder' ? 'held' : 'deferred' })),
    );

    const earliest = crowd.slice(0, CONTENDERS).map(({ id }) => id);
    expect((await contendingClaims(db)).map(({ id }) => id)).toEqual(['holder', ...earliest, 'strong', 'child']);
  });
});
