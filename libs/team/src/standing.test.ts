import { aged, NO_STANDING, trackRecordOf, withOutcome, withRating } from './index.js';

const DAY = 86_400_000;

describe('a track record', () => {
  it('tells of success, latency, cost and ratings', () => {
    const standing = withRating(withOutcome(withOutcome(NO_STANDING, true, 100, 2000), false, 9000, 2000), 0.5);
    expect(trackRecordOf(standing)).toEqual({
      recentTasks: 1.98,
      successRate: 0.495,
      latencyMs: 100,
      costUsd: 0.002,
      rating: 0.5,
      ratings: 1,
      standing: 'newcomer',
    });
  });

  it('counts an outcome or a rating half after a half-life', () => {
    const old = aged(withRating(withOutcome(NO_STANDING, false, 1), 0), DAY, DAY);
    expect(trackRecordOf(old)).toMatchObject({ recentTasks: 0.5, ratings: 0.5 });
    expect(trackRecordOf(withRating(withOutcome(old, true, 1), 1))).toMatchObject({
      successRate: 0.671,
      rating: 0.671,
    });
  });

  it('forgets in time that an agent was failing', () => {
    const failing = [1, 2, 3, 4].reduce((was) => withOutcome(was, false, 1), NO_STANDING);
    expect([0, 3 * DAY].map((at) => trackRecordOf(aged(failing, at, DAY)).standing)).toEqual(['failing', 'newcomer']);
  });
});
