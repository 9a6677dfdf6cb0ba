import { ownerOf, scoreOf } from './score.js';

const link = { url: 'https://news.example.org/story', text: 'Story' };
const discovery = { domains: ['example.org'] };

it('counts each owner once, and not the link’s own', () => {
  const referrers = ['https://a.example.com.cn/', 'https://b.example.com.cn/', 'https://www.example.org/'].map(ownerOf);
  expect(scoreOf(link, referrers, discovery)).toMatchObject({ score: 0.3, qualifies: false });
  expect(scoreOf(link, [...referrers, 'example.net'], discovery)).toMatchObject({ score: 0.6, qualifies: true });
});

it('qualifies only within the configured domains', () => {
  expect(scoreOf({ ...link, url: 'https://notexample.org/' }, ['a', 'b', 'c'], discovery)).toMatchObject({
    score: 0.9,
    qualifies: false,
  });
});

it('explains its score', () => {
  const poor = { url: 'https://example.org/login?utm_source=x', text: 'x', nofollow: true };
  const { score, terms } = scoreOf(poor, ['a'], { reputations: [{ domain: 'example.org', score: 0.8 }] });
  expect(terms.map(({ name }) => name)).toEqual([
    'independentReferrers',
    'domainReputation',
    'nofollow',
    'tracking',
    'utilityPage',
  ]);
  expect(score).toBe(-0.2);
});
