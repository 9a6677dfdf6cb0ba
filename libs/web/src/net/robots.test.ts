import { parseRobots } from './robots.js';

const robots = (text) => parseRobots('http://site.test', text, 'AgentReach/1.0 (+http://site.test/bot)');

describe('parseRobots', () => {
  const rules = robots(
    'User-agent: *\nDisallow: /foo\nAllow: /foo/open\nDisallow: /*.pdf$\nDisallow: /新闻\nDisallow: /%62ar',
  );
  it.each([
    ['/', true],
    ['/foo/x', false],
    ['/%66oo', false],
    ['/bar', false],
    ['/foo/open/x', true],
    ['/a.pdf', false],
    ['/a.pdf?x', true],
    ['/%E6%96%B0%E9%97%BB/1', false],
  ])('judges %s', (path, allowed) => expect(rules.allows(`http://site.test${path}`)).toBe(allowed));

  it('prefers the group that names the product', () => {
    const own = robots('User-agent: *\nDisallow: /\n\nUser-agent: agentreach\nDisallow: /x\nCrawl-delay: 1.5');
    expect([own.allows('http://site.test/y'), own.allows('http://site.test/x'), own.crawlDelayMs]).toEqual([
      true,
      false,
      1500,
    ]);
  });
});
