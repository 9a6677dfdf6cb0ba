import { Api, Install, until, writeProject } from '#dev/rig';
import { answering, article, closeSites, redirectTo, startSite } from '../../libs/web/src/test/site.js';

const PAGES = [1, 2, 3, 4].map((n) => `/news/${n}`);
const FORBIDDEN = ['/news/private/1', '/news/%70rivate/2'];
/** Redis counts whole milliseconds. */
const SLACK_MS = 2;

let install: Install;
afterAll(async () => {
  await install.close();
  await closeSites();
});

/** Every tenth site asks for a longer delay, and every tenth but one answers 429 once. */
async function newsSite(at) {
  const gapMs = at % 10 === 0 ? 500 : 200;
  const site = await startSite({
    '/robots.txt': `User-agent: *\nDisallow: /news/private\n${gapMs > 200 ? 'Crawl-delay: 0.5' : ''}`,
    '/': [...PAGES, ...FORBIDDEN, '/news/moved'].map((path) => `<a href="${path}">A story</a>`).join(''),
    '/news/moved': redirectTo('/news/private/3'),
    ...Object.fromEntries(PAGES.map((path) => [path, article(`${at}${path}`)])),
  });
  if (at % 10 === 1) {
    site.pages['/news/2'] = (response, hit) => {
      site.pages['/news/2'] = article('Later');
      hit.refused = true;
      answering(429, { 'retry-after': '2' })(response);
    };
  }
  return { ...site, gapMs };
}

it('crawls 50 sites from two replicas within each site’s rate and rules, as their own logs show', async () => {
  const sites = await Promise.all(Array.from({ length: 50 }, (_, at) => newsSite(at)));
  const held = [];
  const stuck = await startSite({ '/': (response) => held.push(response) });
  const profiles = [{ name: 'replica', domains: ['127.0.0.1'], headers: { 'x-replica': '${env.REPLICA}' } }];
  install = await Install.create({
    mode: 'kafka',
    project: {
      'reach.config.json': { partitions: 2 },
      'routes.json': { routes: [] },
      'tools.json': {
        tools: [
          {
            toolId: 'web',
            type: 'web',
            allowAddresses: ['127.0.0.1'],
            profiles,
            requestsPerSec: 200,
            refetchMs: 0,
            requestTimeoutMs: 600_000,
            timeoutMs: 600_000,
          },
        ],
      },
    },
  });
  await Promise.all([
    install.add('gateway'),
    ...['replica-a', 'replica-b'].map((REPLICA) => install.add('tool-proxy', { env: { REPLICA } })),
  ]);
  const sources = [stuck, ...sites].map(({ url }, at) => ({
    name: `s${at}`,
    url,
    paths: ['/news/*'],
    profile: 'replica',
  }));
  writeProject({ 'sources.json': { sources } }, install.dir);

  await until(
    'every page',
    () => sites.every((site) => PAGES.every((path) => site.log.some((hit) => hit.path === path && !hit.refused))),
    150_000,
  );
  await until('every refusal', async () => (await install.api.list('/v1/web/tasks?status=refused')).length === 150);
  await until('every document', async () => (await install.api.list('/v1/web/documents')).length === 200);

  for (const site of sites) {
    const fetched = site.log.filter(({ refused, path }) => !refused && path !== '/robots.txt').map(({ path }) => path);
    expect(fetched.sort()).toEqual(['/', ...PAGES, '/news/moved']);
    for (const [before, gap] of site.gaps().entries()) {
      expect(gap).toBeGreaterThanOrEqual((site.log[before].refused ? 2000 : site.gapMs) - SLACK_MS);
    }
  }
  const replicasOf = ({ log }) => new Set(log.flatMap(({ headers }) => headers['x-replica'] ?? []));
  expect(sites.some((site) => replicasOf(site).size === 2)).toBe(true);
  // The site that never answered held up none of this.
  expect(held).toHaveLength(1);
}, 240_000);

it('ticks a source once between two gateways, and goes on when one is killed', async () => {
  const [older] = install.live('gateway');
  const newer = await install.add('gateway');
  const apis = [install.api, new Api(newer.url, install.api.key)];
  const site = await startSite({ '/': article('Clock') });
  let sinceMs = Date.now();
  writeProject({ 'sources.json': { sources: [{ name: '时钟', url: site.url, intervalSec: 1 }] } }, install.dir);
  const ticksAt = async (api) =>
    (await api.list('/v1/triggers')).find(({ triggerId }) => triggerId === 'source:时钟')?.received;
  const ticks = await until('five ticks', async () => {
    const askedMs = Date.now();
    const counts = await Promise.all(apis.map(ticksAt));
    if (counts.every((count) => count === undefined)) sinceMs = askedMs;
    const total = counts[0] + counts[1];
    return total >= 5 && total;
  });
  // Had each gateway sent every tick, there would be about twice as many as seconds.
  expect(ticks).toBeLessThanOrEqual((Date.now() - sinceMs) / 1000);

  await older.kill();
  const [before, { length }] = [await ticksAt(apis[1]), site.log];
  await until(
    'ticks and visits without it',
    async () => (await ticksAt(apis[1])) > before && site.log.length > length + 1,
  );
}, 120_000);
