import { Install, MODES, reach, until, writeProject } from '#dev/rig';
import { answering, article, closeSites, PROSE, startSite } from '../../libs/web/src/test/site.js';

const EXECUTOR = `export default [
  { name: 'caller', handle: async ({ payload }, ctx) => ({ success: true, output: await ctx.callTool('web', payload) }) },
  { name: 'reader', handle: async ({ payload }, ctx) => ({
    success: true, output: (await ctx.callTool('web', { action: 'read', documentId: payload.documentId })).data }) },
];`;
const product = (price, extra = '') =>
  article('Kettle', [...PROSE, `Seen 3 minutes ago${extra}`], `<b class="price">${price}</b>`);
const feed = (items) =>
  `<rss version="2.0"><channel><title>F</title>${items.map(([path, day]) => `<item><link>${path}</link><pubDate>2027-01-0${day}T00:00:00Z</pubDate></item>`).join('')}</channel></rss>`;

describe.each(MODES)('web sources, %s', (mode) => {
  let install: Install;
  let shop, news, blog, other, down, poor, sources;
  const get = async (path) => (await install.api.get(`/v1/web/${path}`)).body;
  const items = async (path) => (await get(path)).items;
  const post = (path, body) => install.api.post(`/v1/web/${path}`, body);
  const count = (path, least) =>
    until(`${least} of ${path}`, async () => items(path).then((all) => all.length >= least && all));
  const call = async (payload, more = {}) =>
    (await install.api.run({ eventType: 'CALL', payload, ...more })).runs[0].output;
  const cli = (...args) => reach(['web', ...args, '--url', install.api.url, '--key', install.api.key]);
  const discovery = { domains: ['127.0.0.1'], maxPerDay: 1 };

  /** Has the shop visited, and returns the task. */
  async function visitShop(html) {
    shop.pages['/kettle'] = html;
    const { length } = await items('tasks?source=shop');
    await post('sources/shop/collect');
    return (await count('tasks?source=shop', length + 1))[0];
  }

  beforeAll(async () => {
    other = await startSite({
      '/a': article('A'),
      '/b': article('B'),
      '/c': article('C'),
      '/shell': '<p>No price here, sorry.</p>',
    });
    const citing = (title, paths) =>
      article(title, [
        ...PROSE,
        `As ${paths.map((path) => `<a href="${other.url}${path}">they</a>`).join(' and ')} have said before, at length.`,
      ]);
    shop = await startSite({ '/kettle': product('¥1,299') });
    news = await startSite({
      '/feed': feed([
        ['/1', 1],
        ['/2', 1],
      ]),
      '/1': citing('港口重新开放', ['/a', '/b', '/c']),
      '/2': article('Two'),
    });
    blog = await startSite({
      '/sitemap.xml': '<sitemapindex><sitemap><loc>/posts.xml</loc></sitemap></sitemapindex>',
      '/posts.xml': '<urlset><url><loc>/post/1</loc></url><url><loc>/about</loc></url></urlset>',
      '/post/1': citing('Post', ['/a', '/b']),
    });
    down = await startSite({ '/': answering(404), '/mirror': article('Mirror') });
    const numbers = [1, 2, 3, 4, 5];
    poor = await startSite({
      '/': numbers.map((n) => `<a href="/p/${n}">${n}</a>`).join(''),
      ...Object.fromEntries(numbers.map((n) => [`/p/${n}`, article(`P${n}`)])),
    });
    sources = [
      {
        name: 'shop',
        url: `${shop.url}/kettle`,
        priority: 'high',
        fields: [{ name: 'price', type: 'number', selectors: ['.price'], required: true }],
      },
      { name: 'news', url: `${news.url}/feed` },
      { name: 'blog', url: `${blog.url}/sitemap.xml`, paths: ['/post/*'] },
      { name: 'down', url: down.url, fallbackUrl: `${down.url}/mirror`, intervalSec: 1 },
      { name: 'poor', url: poor.url, paths: ['/p/*'] },
    ];
    const route = (eventType, agent) => ({ routeId: agent, matchWhen: { eventType }, targets: [{ agent }] });
    install = await Install.start({
      mode,
      project: {
        'reach.config.json': { partitions: 2 },
        'routes.json': { routes: [route('CALL', 'caller'), route('DOC_UPDATED', 'reader')] },
        'tools.json': {
          tools: [
            {
              toolId: 'web',
              type: 'web',
              allowAddresses: ['127.0.0.1'],
              siteRequestsPerSec: 50,
              refetchMs: 0,
              breaker: { failureThreshold: 1 },
            },
          ],
        },
        'executors/agents.js': EXECUTOR,
      },
    });
  }, 120_000);
  afterAll(async () => {
    await install.close();
    await closeSites();
  });

  it('fetches for an agent without any source, and queues what it cannot read', async () => {
    other.pages['/broken'] = answering(500);
    expect(await call({ url: `${other.url}/broken` })).toMatchObject({ error: { status: 500, retryable: true } });
    expect(await call({ url: `${shop.url}/kettle` }, { correlationId: 'ask-1' })).toMatchObject({
      data: { title: 'Kettle' },
    });
    const { error } = await call({ url: `${other.url}/shell`, fields: [{ name: 'price', required: true }] });
    const [review] = await items('reviews');
    expect(error).toMatchObject({ code: 'MANUAL_FEEDBACK', message: expect.stringContaining(review.id) });
    expect(await get(`reviews/${review.id}`)).toMatchObject({
      missing: ['price'],
      snapshot: { body: other.pages['/shell'] },
    });
    await post(`reviews/${review.id}/dismiss`);
    expect(await items('reviews')).toEqual([]);

    const [task] = await count('tasks?status=ok', 1);
    expect(task).toMatchObject({ httpStatus: 200, traceId: 'ask-1', waitedMs: expect.any(Number) });
    const times = [task.queuedAt, task.requestStartedAt, task.requestEndedAt, task.parsedAt];
    expect(times.filter(Boolean).toSorted((a, b) => a - b)).toEqual(times);
  });

  it('starts on sources that are added while it runs: pages, feeds and sitemaps', async () => {
    writeProject({ 'sources.json': { sources, discovery } }, install.dir);
    await count('sources', sources.length);
    const titles = async ({ url }, least) => (await count(`documents?query=${url}/`, least)).map(({ title }) => title);
    expect(await titles(shop, 1)).toEqual(['Kettle']);
    expect(await titles(news, 2)).toEqual(expect.arrayContaining(['港口重新开放', 'Two']));
    expect(await titles(blog, 1)).toEqual(['Post']);
    expect(blog.paths()).not.toContain('/about');
    const found = await call({ action: 'search', query: '港口', maxAgeSec: 3600 });
    expect(found.data.items).toMatchObject([{ source: 'news', url: `${news.url}/1`, version: 1 }]);
  });

  it('checks health on its interval, and uses the fallback page', async () => {
    expect(await count('documents?source=down', 1)).toMatchObject([{ title: 'Mirror' }]);
    const health = async (wanted) =>
      (await items('sources')).find(({ name, health }) => name === 'down' && health === wanted);
    expect(await health('failing')).toMatchObject({ error: expect.stringContaining('404') });
    down.pages['/'] = article('Back');
    await until('recovery', () => health('healthy'));
    expect((await post('sources/down/pause')).body.pausedBy).toEqual(expect.any(String));
  });

  it('adds a version only for a change, and keeps three hot', async () => {
    const [first] = await items('documents?source=shop');
    expect(await visitShop(product('¥1,299'))).toMatchObject({ status: 'unchanged', reason: 'identical' });
    expect(await items('documents?source=shop')).toEqual([first]);
    expect(await visitShop(product('¥1,299').replace('3 minutes', '9 minutes'))).toMatchObject({ reason: 'similar' });
    expect((await items('documents?source=shop'))[0].refreshedAt).toBeGreaterThan(first.refreshedAt);
    for (const html of [product('¥999'), product('¥999', '</p><p>Now also in red.'), product('¥899')]) {
      expect(await visitShop(html)).toMatchObject({ status: 'changed' });
    }
    const latest = await get(`documents/${first.documentId}`);
    expect(latest).toMatchObject({ version: 4, fields: { price: 899 } });
    expect(latest.versions.map(({ archived }) => archived)).toEqual([false, false, false, true]);
    expect(await get(`documents/${first.documentId}?version=1`)).toMatchObject({ fields: { price: 1299 } });
  });

  it('reviews a page that lost a required field, until it reads again', async () => {
    expect(await visitShop(article('Kettle'))).toMatchObject({ status: 'manual_feedback' });
    const [review] = await items('reviews');
    expect(review).toMatchObject({ source: 'shop', missing: ['price'] });
    shop.pages['/kettle'] = product('¥899');
    await post(`reviews/${review.id}/retry`);
    await until('the review to close', async () => (await items('reviews')).length === 0);
  });

  it('collects for an agent, and tells it of what is new', async () => {
    news.pages['/feed'] = feed([
      ['/1', 1],
      ['/2', 2],
    ]);
    news.pages['/2'] = article('Two, corrected');
    await call({ action: 'collect', source: 'news' }, { correlationId: 'ask-2' });
    const [event] = await until('DOC_UPDATED', async () => {
      const events = await install.api.list('/v1/events?correlationId=ask-2&agent=reader&status=succeeded');
      return events.length > 0 && events;
    });
    expect(await install.api.record(event.eventId)).toMatchObject({
      eventType: 'DOC_UPDATED',
      payload: { source: 'news', url: `${news.url}/2`, version: 2 },
      runs: [{ output: { title: 'Two, corrected', text: PROSE.join('\n\n') } }],
    });
    expect(news.paths().filter((path) => path === '/1')).toHaveLength(1);
    expect(await call({ action: 'collect', source: 'absent' })).toMatchObject({ error: { field: 'source' } });
  });

  it('promotes candidates by threshold up to the cap, or by a person', async () => {
    expect(await items('candidates?status=promoted')).toMatchObject([{ score: 0.6, decidedBy: '(threshold)' }]);
    const [capped, weak] = await install.api.list('/v1/web/candidates');
    expect([capped.score, weak]).toMatchObject([
      0.6,
      { url: `${other.url}/c`, seed: 'news', foundOn: `${news.url}/1`, score: 0.3 },
    ]);
    await post(`candidates/${capped.id}/reject`);
    expect((await cli('promote', weak.id)).code).toBe(0);
    await count(`documents?query=${other.url}/`, 2);
    expect(other.paths()).not.toContain(new URL(capped.url).pathname);
  });

  it('pauses a source that is rated poorly', async () => {
    const [last, ...rest] = await count('documents?source=poor', 5);
    for (const { documentId } of [...rest, ...rest]) {
      expect((await post(`documents/${documentId}/rating`, { rating: 1 })).body.paused).toBe(false);
    }
    expect((await call({ action: 'rate', documentId: last.documentId, rating: 2 })).data).toEqual({
      source: 'poor',
      weight: 0.571,
      paused: true,
    });
    const { length } = poor.log;
    await post('sources/poor/collect');
    await visitShop(product('¥899'));
    expect(poor.log).toHaveLength(length);
    expect((await post('sources/poor/resume')).body).toMatchObject({ pausedBy: null, weight: 1 });
    await until('a visit', () => poor.log.length > length);
  });

  it('reports by domain and by week', async () => {
    const [worst] = await items(`reports/domains`).then((all) => all.filter(({ domain }) => down.url.endsWith(domain)));
    expect(worst).toMatchObject({ commonestFailure: 'TOOL_FAILED', medianMs: expect.any(Number) });
    expect(worst.failed).toBe((await items('tasks?source=down&status=failed')).length);
    expect(await get('reports/weekly')).toMatchObject({ candidatesFound: 3, candidatesPromoted: 2, manualFeedback: 2 });
    expect((await cli('summary')).stdout).toMatch(/3 found, 2 promoted[^]*\nshop +\d+ +4 /);
    expect((await cli('tasks', '--source', 'down', '--status', 'failed')).stdout).toMatch(/failed +404/);
  });

  it('refuses what it does not know', async () => {
    const answers = await Promise.all([
      post('sources/absent/collect'),
      post('candidates/%00/promote'),
      install.api.get('/v1/web/documents/absent'),
      install.api.get('/v1/web/tasks?day=2027-13-01'),
      post('documents/absent/rating', { rating: 6 }),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([404, 404, 404, 400, 400]);
    expect(install.logs).not.toContain('Could not');
  });
});
