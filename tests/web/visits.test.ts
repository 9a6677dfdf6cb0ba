import { ensurePrograms } from '#dev/infra';
import { Install, until, writeProject } from '#dev/rig';
import { answering, article, closeSites, PROSE, redirectTo, startSite } from '../../libs/web/src/test/site.js';

const TRACE_ID = '0123456789abcdef0123456789abcdef';
const EXECUTOR = `export default { name: 'caller',
  handle: async ({ payload }, ctx) => ({ success: true, output: await ctx.callTool('web', payload) }) };`;
const SHELL = `<div id="app"></div><script>fetch('/list').then((r) => r.text()).then((html) => (app.innerHTML = html))</script>`;
const shopPage = (price) =>
  `<title>Kettle</title><h1>Kettle</h1><aside>${price}</aside><div><p>${PROSE.join('<p>')}</div>`;

let install: Install;
let clock, slow, shell, bare, news, feed, sources;
const spans = [];
const list = (path) => install.api.list(`/v1/web/${path}`);
const first = (path, wanted = (_) => true) => until(path, async () => (await list(path)).find(wanted), 60_000);
const source = (name, health) => first('sources', (own) => own.name === name && own.health === health);
const trigger = async (id) => (await install.api.list('/v1/triggers')).find(({ triggerId }) => triggerId === id);

beforeAll(async () => {
  await ensurePrograms(['chromium']);
  const collector = await startSite({
    '/v1/traces': (response) => response.req.on('data', (chunk) => spans.push(chunk)).on('end', () => response.end()),
  });
  clock = await startSite({ '/': article('Clock') });
  slow = await startSite({
    '/robots.txt': 'User-agent: *\nCrawl-delay: 3',
    '/': redirectTo('/moved'),
    '/moved': article('Moved'),
  });
  shell = await startSite({
    '/': answering(200, { 'content-type': 'text/html', etag: '"shell"' }, SHELL),
    '/list': '<a href="/p/1">One</a>',
    '/p/1': article('Drawn'),
  });
  bare = await startSite({ '/': '<a href="/elsewhere">Elsewhere</a>' });
  news = await startSite({ '/': '<a href="/p/1">One</a>', '/p/1': article('One'), '/p/2': article('Two') });
  feed = await startSite({
    '/': `<rss version="2.0"><channel><title>F</title>${[1, 2].map((n) => `<item><link>/${n}</link></item>`).join('')}</channel></rss>`,
    '/1': answering(
      200,
      { 'content-language': 'en-GB' },
      article('Quay', PROSE, '<b>两万五</b><time>01/02/2026</time>'),
    ),
    '/shop': shopPage('1.299 €'),
  });
  const cost = { name: 'cost', type: 'number', selectors: ['b'], required: true };
  sources = [
    { name: 'clock', url: clock.url, schedule: '* * * * * *' },
    { name: 'slow', url: slow.url },
    { name: '海岸新闻', url: feed.url, maxLinks: 1, fields: [cost] },
    { name: 'shop', url: `${feed.url}/shop`, paths: ['/shop', '/gone'] },
    ...Object.entries({ shell, bare, news }).map(([name, { url }]) => ({ name, url, paths: ['/p/*'] })),
  ];
  const tool = { toolId: 'web', type: 'web', allowAddresses: ['127.0.0.1'], refetchMs: 0, browser: { sandbox: false } };
  install = await Install.start({
    mode: 'embedded',
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: '50' },
    project: {
      'reach.config.json': { partitions: 2 },
      'routes.json': { routes: [{ routeId: 'r', matchWhen: { eventType: 'CALL' }, targets: [{ agent: 'caller' }] }] },
      'tools.json': { tools: [tool] },
      'sources.json': { sources },
      'executors/caller.js': EXECUTOR,
    },
  });
}, 600_000);
afterAll(async () => {
  await install.close();
  await closeSites();
});

it("runs a source's schedule as a trigger, which an edit replaces", async () => {
  await until('three visits', () => clock.paths().filter((path) => path === '/').length >= 3);
  const ticking = await trigger('source:clock');
  expect(ticking).toMatchObject({ type: 'source', status: 'running' });
  expect(ticking.received).toBeGreaterThanOrEqual(2);
  const hourly = await trigger('source:news');
  expect(hourly.received).toBe(0);
  expect(Math.round((hourly.nextTickAt - hourly.since) / 600_000)).toBe(6);

  Object.assign(sources[0], { schedule: '0 9 29 2 *', timezone: 'Asia/Shanghai' });
  writeProject({ 'sources.json': { sources } }, install.dir);
  await until('the new schedule', async () =>
    new Date((await trigger('source:clock')).nextTickAt).toJSON()?.endsWith('02-29T01:00:00.000Z'),
  );
});

it('follows a redirect under a long Crawl-delay, and logs the whole wait', async () => {
  const task = await first('tasks?source=slow');
  expect(task).toMatchObject({ status: 'changed', httpStatus: 200 });
  expect(slow.paths()).toEqual(['/robots.txt', '/', '/moved']);
  expect(Math.min(...slow.gaps())).toBeGreaterThan(2990);
  // Two delays, less whatever else the machine took its time over.
  expect(task.waitedMs).toBeGreaterThan(2000);
  expect(task.waitedMs).toBeLessThanOrEqual(task.requestEndedAt - task.queuedAt + 10);
});

it('has Chromium draw the links of an entry that is a shell, each time', async () => {
  expect(await first('documents?source=shell')).toMatchObject({ title: 'Drawn' });
  await install.api.post('/v1/web/sources/shell/collect');
  const again = await until('a second visit', () => shell.log.filter(({ path }) => path === '/')[1]);
  expect(again.headers['if-none-match']).toBeUndefined();
});

it('reviews an entry with no link to follow, until it has one', async () => {
  const { id, ...review } = await first('reviews', ({ source }) => source === 'bare');
  expect(review).toMatchObject({ missing: ['links'], notes: [expect.stringContaining('/p/*')] });
  expect((await install.api.get(`/v1/web/reviews/${id}`)).body.snapshot.body).toBe(bare.pages['/']);
  expect((await source('bare', 'failing')).error).toContain(id);
  bare.pages['/'] = '<a href="/p/1">One</a>';
  await install.api.post(`/v1/web/reviews/${id}/retry`);
  await until('the review to close', async () => (await list('reviews')).every((open) => open.id !== id));
  await source('bare', 'healthy');
});

it("applies a source's rules to a feed's items only, and says when it leaves some out", async () => {
  const name = encodeURIComponent('海岸新闻');
  const { documentId, publishedAt } = await first(`documents?source=${name}`);
  expect(publishedAt).toBe('2026-02-01T00:00:00.000Z');
  expect((await install.api.get(`/v1/web/documents/${documentId}`)).body.fields).toEqual({ cost: 25_000 });
  expect(await first(`tasks?source=${name}`, ({ url }) => url === `${feed.url}/`)).toMatchObject({
    status: 'ok',
    reason: expect.stringContaining('1 of 2 links'),
  });
  expect((await install.api.post(`/v1/web/sources/${name}/collect`)).body).toMatchObject({ health: 'healthy' });
  const payload = { action: 'search', source: '海岸新闻' };
  expect((await install.api.run({ eventType: 'CALL', payload })).runs[0].output.data.items).toMatchObject([
    { documentId },
  ]);
});

it('sees a new price without any rule, and a watched page that is gone', async () => {
  const { documentId } = await first('documents?source=shop');
  expect((await source('shop', 'failing')).error).toMatch(/gone answered 404/);
  Object.assign(feed.pages, { '/shop': shopPage('999 €'), '/gone': article('Back') });
  await install.api.post('/v1/web/sources/shop/collect');
  await first('documents?source=shop', ({ version }) => version === 2);
  expect((await install.api.get(`/v1/web/documents/${documentId}`)).body).toMatchObject({
    prices: ['999 €'],
    text: PROSE.join('\n\n'),
  });
  await source('shop', 'healthy');
});

it("logs an agent's fetch, and all that its collection visits, under its trace", async () => {
  const call = (payload) =>
    install.api.post(
      '/v1/events',
      { eventType: 'CALL', source: 'test', correlationId: 'ask', payload },
      { traceparent: `00-${TRACE_ID}-0123456789abcdef-01` },
    );
  const scheduled = await first('tasks?source=news&status=changed');
  expect(scheduled.traceId).toMatch(/^[\da-f]{32}$/);
  await until('its span', () => Buffer.concat(spans).includes(Buffer.from(scheduled.traceId, 'hex')));

  news.pages['/'] = '<a href="/p/2">Two</a>';
  await Promise.all([call({ url: `${news.url}/p/1` }), call({ action: 'collect', source: 'news' })]);
  const traced = { traceId: TRACE_ID, correlationId: 'ask' };
  expect(await first('tasks', ({ source }) => !source)).toMatchObject(traced);
  expect(await first('tasks?source=news', ({ url }) => url.endsWith('/p/2'))).toMatchObject(traced);
});
