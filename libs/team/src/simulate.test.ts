import { simulate } from './index.js';

const bid = (agent, match) => ({ agent, answer: 'accepted', capacity: 4, factors: { match, resources: 1 } });

/** Tasks come every 50 ms and take 100. `keen` matches best, and fails one in three. */
const history = Array.from({ length: 300 }, (_, at) => ({
  eventId: `e${at}`,
  eventType: 'T',
  run: 0,
  capabilities: ['sort'],
  acceptedAt: 50 * at,
  bids: [bid('keen', 1), bid('plain', 0.5)],
  award: { agent: at % 2 ? 'plain' : 'keen' },
  outcome: { status: at % 6 === 4 ? 'failed' : 'succeeded', runMs: 100 },
}));

const under = (weights, maxAttempts = 1) =>
  simulate(history as never, { weights: { match: 0, load: 0, success: 0, resources: 0, ...weights }, maxAttempts });

describe('a simulation', () => {
  it('completes more when success counts, and spreads load when load counts', () => {
    const [byMatch, bySuccess, byLoad] = [under({ match: 1 }), under({ success: 1 }), under({ load: 1 })];
    expect(byMatch.completionRate).toBeLessThan(0.85);
    expect(bySuccess.completionRate).toBeGreaterThan(0.98);
    expect(bySuccess.loadSpread).toBeGreaterThan(0.9);
    expect(byLoad.loadSpread).toBeLessThan(0.1);
  });

  it('offers a failed task to another', () => {
    const { completionRate, firstTryRate } = under({ match: 1 }, 2);
    expect(completionRate).toBe(1);
    expect(firstTryRate).toBeLessThan(0.9);
  });
});
