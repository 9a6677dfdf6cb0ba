import { ensurePrograms } from '#dev/infra';
import { Install, until, writeProject } from '#dev/rig';
import { answering, article, closeSites, redirectTo, startSite } from '../../libs/web/src/test/site.js';

const TRACE_ID = '0123456789abcdef0123456789abcdef';
const EXECUTOR = `export default { name: 'caller',
  handle: async ({ payload }, ctx) => ({ success: true, output: await ctx.callTool('web', payload) }) };`;
const SHELL = `<div id="app"></div><script>fetch('/list').then((r) => r.text()).then((html) => (app.innerHTML = html))</script>`;

let install: Install;
let clock, slow, shell, bare, news, sources;
const spans = [];
const list = (path) => install.api.list(`/v1/web/${path}`);
const first = (path, wanted = (_) => true) => until(path, async () => (await list(path)).find(wanted), 60_000);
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
  sources = [
    { name: 'clock', url: clock.url, schedule: '* * * * * *' },
    { name: 'slow', url: slow.url },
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
  bare.pages['/'] = '<a href="/p/1">One</a>';
  await install.api.post(`/v1/web/reviews/${id}/retry`);
  await until('the review to close', async () => (await list('reviews')).every((open) => open.id !== id));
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
