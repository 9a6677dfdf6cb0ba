import { randomBytes } from 'node:crypto';
import { openDatabase } from '#state';
import { poll } from '#support';
import { DAY_MS } from '../history.js';
import { MIGRATIONS } from '../migrations/index.js';
import * as web from './index.js';

const namespace = `t${randomBytes(5).toString('hex')}`;
let db;
beforeAll(async () => {
  db = await openDatabase({ kind: 'postgres', url: process.env.TEST_DATABASE_URL, namespace, migrations: MIGRATIONS });
  await poll(30_000, () => db.available || undefined);
});
afterAll(async () => {
  await db.query(`DO $$ BEGIN EXECUTE format('DROP SCHEMA %I CASCADE', current_schema()); END $$`);
  await db.close();
});

const add = (source, rank, slackMs, urls) =>
  web.syncWebSource(
    db,
    'c',
    urls.map((url) => ({ url, role: 'watched', depth: 0 })),
    { source, rank, slackMs },
  );

it('hands out one page a site, by priority and then by time sensitivity', async () => {
  await add('daily', 2, DAY_MS, ['http://a.test/1', 'http://a.test/2']);
  await add('minutely', 2, 60_000, ['http://b.test/']);
  await add('vital', 4, DAY_MS, ['http://c.test/']);
  const claim = () => web.claimWebPages(db, ['daily', 'minutely', 'vital'], 2, 600_000);
  expect((await claim()).map(({ source }) => source)).toEqual(['vital', 'minutely']);
  expect((await claim()).map(({ url }) => url)).toEqual(['http://a.test/1']);
  expect(await claim()).toEqual([]);
});

it('gives a dead replica’s page to another, and refuses the first if it wakes', async () => {
  await add('lost', 2, 0, ['http://d.test/']);
  const [first] = await web.claimWebPages(db, ['lost'], 1, 0);
  const [second] = await web.claimWebPages(db, ['lost'], 1, 600_000);
  expect(second.id).toBe(first.id);
  expect([await web.releaseWebSite(db, first, 0), await web.releaseWebSite(db, second, 0)]).toEqual([false, true]);
});

it('makes a source due at each tick, and a poorly rated one at a share of them', async () => {
  await add('ticking', 2, 0, ['http://e.test/']);
  const visit = async () => {
    const [page] = await web.claimWebPages(db, ['ticking'], 1, 600_000);
    if (!page) return false;
    await web.releaseWebSite(db, page, 0);
    await web.rescheduleWebPage(db, page, { ...page, slackMs: 0 });
    return true;
  };
  const tick = () => web.tickWebSources(db, [{ source: 'ticking', intervalSec: 60 }]).then(visit);
  expect([await visit(), await visit(), await tick(), await tick()]).toEqual([true, false, true, true]);
  await db.query(`UPDATE web_sources SET weight = 0.5 WHERE name = 'ticking'`);
  expect([await tick(), await tick(), await tick(), await tick()]).toEqual([false, true, false, true]);
});

it('adds up how long limits keep a page waiting, be it for its own turn or for its site', async () => {
  await add('waiting', 2, 0, ['http://f.test/']);
  const claim = () => poll(20_000, async () => (await web.claimWebPages(db, ['waiting'], 1, 600_000))[0]);
  const first = await claim();
  await web.releaseWebSite(db, first, 0);
  await web.postponeWebPage(db, first, 7, 20);
  const second = await claim();
  await web.releaseWebSite(db, second, 30);
  await web.postponeWebPage(db, second, second.waitedMs, 0);
  expect([first, second, await claim()]).toMatchObject(
    [0, 27, 57].map((waitedMs) => ({ waitedMs, queuedAt: first.dueAt })),
  );
});

it('archives tasks after 30 days, and loses none', async () => {
  const task = (days, n) => ({
    url: `http://a.test/${n}`,
    status: 'ok',
    traceId: 't',
    waitedMs: 0,
    queuedAt: Date.now() - days * DAY_MS,
  });
  const sample = task(32, 0);
  const old = Array.from({ length: 1500 }, (_, n) => ({ ...sample, url: `http://a.test/${n}` }));
  await web.logWebTasks(db, [...old, task(29, 'recent')]);
  await web.archiveWebTasks(db);
  expect(await web.listWebTasks(db, { limit: 10 })).toMatchObject([{ url: 'http://a.test/recent' }]);
  const first = await web.archivedWebTasks(db, web.dayNumber(sample.queuedAt));
  const second = await web.archivedWebTasks(db, web.dayNumber(sample.queuedAt), first.nextId);
  expect([...first.tasks, ...second.tasks]).toEqual(old);
  expect(second.nextId).toBeUndefined();
});
