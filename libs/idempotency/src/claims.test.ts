import { claimKeyOf, decodeClaimant, encodeClaimant, judgeClaim } from './claims.js';

describe('claims', () => {
  const mine = { id: 'a', eventId: 'an id\n', position: '0:1', untilMs: 1 };

  it.each([
    [mine, 'own'],
    [{ ...mine, position: '0:2' }, 'resent'],
    [{ ...mine, id: 'b' }, 'resent'],
    [{ id: 'b', eventId: 'b', position: '0:1', untilMs: 1 }, 'duplicate'],
  ])('judge a holder of %j as %s', (holder, verdict) => {
    expect(judgeClaim(mine, decodeClaimant(encodeClaimant(holder)))).toBe(verdict);
  });

  it('never rest on a generated id, and never confuse where one field ends', () => {
    const event = { eventId: 'id', eventType: 'b', source: 'a', occurredAt: 0, priority: 'normal' as const };
    const keyOf = (fields: object) => claimKeyOf('id', { ...event, ...fields }, { routeId: 'r' });
    expect(keyOf({})).toBeUndefined();
    expect(keyOf({ bizKey: 'c', source: 'a:b' })).not.toBe(keyOf({ bizKey: 'b:c' }));
  });
});
