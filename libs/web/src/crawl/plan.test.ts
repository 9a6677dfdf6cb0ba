import { linksFrom, matchesPath, nextVisit } from './plan.js';

const url = 'https://site.test/';
const follow = (source, from, format, links) =>
  linksFrom({ url, ...source }, { url, role: 'entry', depth: 0, ...from }, { url, format, links });

it.each([
  ['/news/*', '/news/1?x', true],
  ['/news/*', '/old/news/1', false],
  ['/*/2027/*.html', '/a/2027/b.html', true],
  ['/a*a', '/a', false],
  ['/read?id=*', '/read?id=4', true],
  ['/新闻/*', '/新闻/1', true],
])('matches %s against %s', (pattern, path, expected) =>
  expect(matchesPath(pattern, `https://site.test${path}`)).toBe(expected),
);

it('follows matching links on the same site, to its depth, and pools the others that are in the text', () => {
  const links = [{ url: `${url}news/1` }, { url: `${url}about` }, { url: 'https://other.test/news/2', inText: true }];
  const source = { paths: ['/news/*'] };
  expect(follow(source, {}, 'html', links)).toEqual({
    targets: [{ url: `${url}news/1`, role: 'item', depth: 1 }],
    candidates: [links[2]],
  });
  expect(follow(source, { role: 'item', depth: 1 }, 'html', links).targets).toEqual([]);
  expect(follow({ maxLinks: 2 }, {}, 'feed', links).targets).toHaveLength(2);
});

it('follows one level of nested sitemaps', () => {
  const links = [{ url: `${url}more.xml`, sitemap: true }];
  expect(follow({ paths: ['/news/*'] }, {}, 'sitemap', links).targets).toMatchObject([{ role: 'index', depth: 0 }]);
  expect(follow({}, { role: 'index' }, 'sitemap', links).targets).toEqual([]);
});

it('retries what may pass a few times, and leaves an entry to its trigger', () => {
  const next = (page, error) =>
    nextVisit({ url, intervalSec: 60 }, { role: 'item', attempts: 0, weight: 1, ...page }, error).inMs;
  expect([0, 3, 4, 8, 9].map((attempts) => next({ attempts }, { retryable: true }))).toEqual([
    1000,
    8000,
    60_000,
    60_000,
    undefined,
  ]);
  expect(nextVisit({ url }, { role: 'item', attempts: 4, weight: 1 }, { retryable: true }).attempts).toBe(5);
  expect(next({}, { retryable: false })).toBeUndefined();
  expect([next({ role: 'entry' }, { retryable: true }), next({ role: 'entry' })]).toEqual([1000, undefined]);
});
