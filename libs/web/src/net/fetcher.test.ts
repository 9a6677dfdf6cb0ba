import { randomBytes } from 'node:crypto';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { openHotState } from '#state';
import { poll } from '#support';
import { answering, closeSites, redirectTo, startSite } from '../test/site.js';
import { Fetcher } from './fetcher.js';
import { DEFAULT_OPTIONS } from './options.js';

let hot;
const fetchers = [];
beforeEach(async () => (hot = await openHotState({ kind: 'memory', maxClaims: 1 })));
afterEach(() => Promise.all([closeSites(), ...fetchers.splice(0).map((fetcher) => fetcher.close())]));

/** Every name resolves to this machine, so that nothing here could leave it. Fetchers share hot state, as replicas do. */
function open(options = {}, address = '127.0.0.1') {
  const quick = {
    allowAddresses: ['127.0.0.1'],
    siteRequestsPerSec: 500,
    requestsPerSec: 5000,
    refetchMs: 0,
    backoffMs: 50,
  };
  const fetcher = new Fetcher(hot, 'web', { ...DEFAULT_OPTIONS, ...quick, ...options }, async () => [
    { address, family: 4 },
  ]);
  fetchers.push(fetcher);
  return (url, trip = {}) =>
    fetcher
      .fetch(url, {
        signal: new AbortController().signal,
        until: performance.now() + 30_000,
        timing: { waitedMs: 0 },
        ...trip,
      })
      .then(
        (answer) => ({ ...answer, text: answer.bytes.toString() }),
        (error) => ({ code: error.code, ...error.details }),
      );
}
const once = { scheduled: { validators: {}, maxWaitMs: 20_000 } };

describe('the guard', () => {
  it('refuses loopback however it is spelled, and by name, before connecting', async () => {
    const site = await startSite({ '/': 'secret' });
    const fetch = open({ allowAddresses: [] });
    for (const host of ['127.0.0.1', '2130706433', '0x7f.1', '127.1', '[::ffff:127.0.0.1]', 'inside.test']) {
      expect(await fetch(`http://${host}:${site.port}/`)).toEqual({ code: 'ADDRESS_REFUSED' });
    }
    expect(site.log).toEqual([]);
    expect(await open()(`http://inside.test:${site.port}/`)).toMatchObject({ text: 'secret' });
  });

  it('checks each redirect, also one of robots.txt', async () => {
    const inside = await startSite({ '/': 'secret' }, '127.0.0.2');
    const site = await startSite({
      '/literal': redirectTo(inside.url),
      '/name': redirectTo(`http://inside.test:${inside.port}/`),
      '/scheme': redirectTo('data:text/plain,x'),
    });
    const other = await startSite({ '/robots.txt': redirectTo(inside.url), '/': 'x' });
    const fetch = open({}, '127.0.0.2');
    for (const url of [...Object.keys(site.pages).map((path) => site.url + path), other.url]) {
      expect(await fetch(url)).toEqual({ code: 'ADDRESS_REFUSED' });
    }
    expect(inside.log).toEqual([]);
  });

  it('caps size, decompression, redirects and time', async () => {
    const site = await startSite({
      '/endless': (response) => response.write('x'.repeat(5000)),
      '/bomb': answering(200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(100_000))),
      '/br': answering(200, { 'content-encoding': 'br' }, brotliCompressSync('small')),
      '/loop': redirectTo('/loop'),
      '/stalls': (response) => response.write('x'),
    });
    const fetch = open({ maxBytes: 1000, maxRedirects: 2 });
    expect(await fetch(`${site.url}/endless`)).toEqual({ code: 'PAGE_TOO_LARGE' });
    expect(await fetch(`${site.url}/bomb`)).toEqual({ code: 'PAGE_TOO_LARGE' });
    expect(await fetch(`${site.url}/br`)).toMatchObject({ text: 'small' });
    expect(await fetch(`${site.url}/loop`)).toEqual({ code: 'TOO_MANY_REDIRECTS' });
    expect(site.paths().filter((path) => path === '/loop')).toHaveLength(3);
    expect(await open({ requestTimeoutMs: 100 })(`${site.url}/stalls`, once)).toMatchObject({
      code: 'TIMEOUT',
      retryable: true,
    });
  });

  it("sends a profile's headers to its own domains only", async () => {
    const other = await startSite({ '/': 'x' });
    const own = await startSite({ '/': redirectTo(`http://other.test:${other.port}/`) });
    await open()(`http://www.own.test:${own.port}/`, {
      profile: { domains: ['own.test'], headers: { cookie: 'a=1' } },
    });
    expect([own, other].map(({ log }) => log.at(-1).headers.cookie)).toEqual(['a=1', undefined]);
  });
});

describe('politeness', () => {
  it('obeys robots.txt, also after a redirect, and fetches it once', async () => {
    const site = await startSite({
      '/robots.txt': 'User-agent: *\nDisallow: /no',
      '/yes': 'y',
      '/via': redirectTo('/no'),
    });
    const fetch = open();
    const answers = await Promise.all(['/yes', '/no', '/via'].map((path) => fetch(site.url + path)));
    expect(answers.map(({ code, text }) => code ?? text)).toEqual(['y', 'ROBOTS_DISALLOWED', 'ROBOTS_DISALLOWED']);
    expect(await open()(`${site.url}/no`)).toEqual({ code: 'ROBOTS_DISALLOWED' });
    expect(site.paths().sort()).toEqual(['/robots.txt', '/via', '/yes']);
    expect(site.log[0].headers['user-agent']).toMatch(/^AgentReach\/\d/);
  });

  it('fetches nothing while robots.txt fails', async () => {
    const site = await startSite({ '/robots.txt': answering(500), '/': 'x' });
    expect(await open()(site.url)).toMatchObject({ status: 500, retryable: true });
    expect(site.paths()).not.toContain('/');
  });

  it.each([
    ['the rate', { siteRequestsPerSec: 10 }, ''],
    ["the site's own rate", { sites: [{ domain: '127.0.0.1', requestsPerSec: 10 }] }, ''],
    ['Crawl-delay', {}, 'User-agent: *\nCrawl-delay: 0.1'],
  ])('keeps to %s across replicas', async (_, options, robots) => {
    const site = await startSite({ '/robots.txt': robots, '/0': 'x', '/1': 'x', '/2': 'x', '/3': 'x', '/4': 'x' });
    const replicas = [open(options), open(options)];
    await replicas[0](`${site.url}/0`);
    await Promise.all([1, 2, 3, 4].map((at) => replicas[at % 2](`${site.url}/${at}`)));
    expect(site.log).toHaveLength(6);
    expect(Math.min(...site.gaps())).toBeGreaterThan(98);
  });

  it('goes on from a redirect that could not be waited for, on any replica', async () => {
    const site = await startSite({
      '/robots.txt': redirectTo('/rules'),
      '/': redirectTo('/moved'),
      '/moved': 'x',
    });
    const replicas = [0, 1].map(() => open({ siteRequestsPerSec: 10 }));
    let tries = 0;
    const answer = await poll(20_000, async () => {
      const outcome = await replicas[tries++ % 2](site.url, { scheduled: { validators: {}, maxWaitMs: 0 } });
      return outcome.code === 'RATE_LIMITED' ? undefined : outcome;
    });
    expect(answer).toMatchObject({ text: 'x', url: `${site.url}/moved` });
    expect(site.paths()).toEqual(['/robots.txt', '/rules', '/', '/moved']);
    await replicas[0](site.url);
    expect(site.paths().slice(4)).toEqual(['/', '/moved']);
  });

  it("holds only the page back when it is another site's turn that has not come", async () => {
    const slow = await startSite({ '/robots.txt': 'User-agent: *\nCrawl-delay: 600' });
    const site = await startSite({ '/': redirectTo(slow.url) });
    expect(await open()(site.url, once)).toMatchObject({ code: 'RATE_LIMITED', field: 'url' });
  });

  it('survives a robots.txt that would exhaust memory, and fetches nothing from its site', async () => {
    const site = await startSite({ '/robots.txt': 'User-agent:*\n'.repeat(15_000) + 'Allow:/a\n'.repeat(30_000) });
    const other = await startSite({ '/robots.txt': 'User-agent: *\nDisallow: /no', '/': 'x' });
    const fetch = open();
    expect(await fetch(site.url)).toEqual({ code: 'PAGE_TOO_LARGE' });
    expect(site.paths()).toEqual(['/robots.txt']);
    expect(await fetch(other.url)).toMatchObject({ text: 'x' });
  });

  it('shares one token bucket among all sites and replicas, in Redis', async () => {
    const namespace = `t${randomBytes(5).toString('hex')}`;
    const redis = { kind: 'redis', url: process.env.TEST_REDIS_URL, namespace, role: 'tool-proxy', maxClaims: 1 };
    const states = [await openHotState(redis), await openHotState(redis)];
    try {
      await poll(20_000, () => states.every(({ available }) => available) || undefined);
      const replicas = states.map((own) => ((hot = own), open({ requestsPerSec: 10, robots: false })));
      const sites = await Promise.all(Array.from({ length: 10 }, () => startSite({ '/': 'x' })));
      const startedAt = performance.now();
      await Promise.all(sites.map(({ url }, at) => replicas[at % 2](url)));
      // A request may arrive late, but never before its token.
      const times = sites.map(({ log }) => log[0].at - startedAt).sort((a, b) => a - b);
      for (const [before, ms] of times.entries()) expect(ms).toBeGreaterThan(before * 100 - 5);
    } finally {
      await Promise.all(states.map((own) => own.close()));
    }
  });

  it('honours Retry-After, then succeeds', async () => {
    const site = await startSite({
      '/': (response) => (site.log.length === 2 ? response.writeHead(429, { 'retry-after': '1' }) : response).end('x'),
    });
    expect(await open()(site.url)).toMatchObject({ text: 'x' });
    expect(site.gaps()[1]).toBeGreaterThan(998);
  });

  it('backs off, and pauses a site for all replicas after three failures', async () => {
    const site = await startSite({ '/': answering(503), '/other': 'x' });
    expect(await open()(site.url)).toMatchObject({ status: 503, retryAfterMs: 600_000 });
    expect(site.gaps()[1]).toBeGreaterThan(48);
    expect(site.gaps()[2]).toBeGreaterThan(98);
    expect(await open()(`${site.url}/other`)).toMatchObject({ code: 'RATE_LIMITED', retryable: true });
    expect(site.paths()).toEqual(['/robots.txt', '/', '/', '/']);
  });

  it('does not retry a 404, nor hold it against the site', async () => {
    const site = await startSite({ '/': 'x' });
    const fetch = open();
    for (const path of ['/a', '/b', '/c'])
      expect(await fetch(site.url + path)).toMatchObject({ status: 404, retryable: false });
    expect(await fetch(site.url)).toMatchObject({ text: 'x' });
    expect(site.log).toHaveLength(5);
  });

  it('does not fetch a URL again at once, and later asks whether it has changed, on a pooled connection', async () => {
    const site = await startSite({
      '/': (response, { headers }) =>
        response.writeHead(headers['if-none-match'] ? 304 : 200, { etag: '"1"' }).end('x'),
    });
    const patient = open({ refetchMs: 600_000 });
    expect([await patient(site.url), await patient(site.url)]).toMatchObject([{ text: 'x' }, { text: 'x' }]);
    expect(await open({ refetchMs: 600_000 })(site.url)).toMatchObject({ code: 'RATE_LIMITED', field: 'url' });
    expect(site.paths()).toEqual(['/robots.txt', '/']);
    expect(site.log[1].port).toBe(site.log[0].port);

    const eager = open();
    expect([await eager(site.url), await eager(site.url)]).toMatchObject([{ text: 'x' }, { text: 'x' }]);
    expect(site.log.slice(2).map(({ headers }) => headers['if-none-match'])).toEqual([undefined, '"1"']);
  });

  it('lets a slow site hold only one of the shared slots', async () => {
    const held = [];
    const slow = await startSite({ '/': (response) => held.push(response) });
    const quick = await startSite({ '/': 'x' });
    const fetch = open({ concurrency: 2 });
    const stop = new AbortController();
    const waiting = [1, 2, 3, 4].map(() => fetch(slow.url, { signal: stop.signal }));
    await poll(20_000, () => held[0]);
    expect(await fetch(quick.url)).toMatchObject({ text: 'x' });
    expect(held).toHaveLength(1);
    stop.abort();
    await Promise.all(waiting);
  });

  it.each([
    ['requests', 5, false],
    ['retries', 1, true],
  ])('limits the %s under way across replicas', async (_, most, failFirst) => {
    const held = [];
    const sites = await Promise.all(
      Array.from({ length: 7 }, () => startSite({ '/': (response) => held.push(response), '/down': answering(503) })),
    );
    const replicas = [0, 1].map(() => open({ concurrency: 5, robots: false, backoffMs: 1 }));
    if (failFirst) for (const site of sites) await replicas[0](`${site.url}/down`, once);
    const answers = sites.slice(0, most).map((site) => replicas[0](site.url));
    await poll(20_000, () => held[most - 1]);
    const brief = () => ({ until: performance.now() + 200 });
    expect(await replicas[1](sites[6].url, brief())).toMatchObject({ code: 'RATE_LIMITED' });
    expect(held).toHaveLength(most);
    for (const response of held) response.end('x');
    expect(await Promise.all(answers)).toMatchObject(held.map(() => ({ text: 'x' })));
  });
});
