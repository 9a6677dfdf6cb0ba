import { until } from '#dev/rig';
import { article, closeSites, PROSE } from '../../libs/web/src/test/site.js';
import { PRICELESS, startSites } from './sites.js';
import { MARKUP, useTab } from './tab.js';

let sites: Awaited<ReturnType<typeof startSites>>;
const tab = useTab(async () => (sites = await startSites()));
const { open, shows, button, confirm, follow } = tab;
const listed = (path: string, count: number) =>
  until(`${count} of ${path}`, async () => (await tab.api.list(`/v1/web/${path}`)).length === count);
const cells = (row: string) => tab.page.locator(`${row} td`).allTextContents();

beforeAll(() => listed('tasks', 3));
afterAll(closeSites);

it("is in the menu, sums up the week, and leads from the worst domain to its task's details", async () => {
  const domain = `127.0.0.1:${sites.down.port}`;
  const [task] = await tab.api.list<{ traceId: string; requestEndedAt: number }>('/v1/web/tasks?source=down');
  await follow('Web');
  await shows('3', '[aria-label=Tasks]');
  await shows('33.3%', '[aria-label=Failed]');
  await shows('news', '[aria-label="By source"]');
  await follow('1 h');
  await tab.page.locator('[aria-current=true]', { hasText: '1 h' }).waitFor();
  await shows(domain);
  const worst = await cells('[aria-label="By domain"] tbody tr:first-child');
  expect(worst.slice(0, 7)).toEqual([domain, '1', '0', '0', '1', '100%', expect.stringMatching(/\d m?s$/)]);

  await follow(domain);
  await tab.page.locator('summary').press('Enter');
  await shows(task!.traceId);
  await shows(new Date(task!.requestEndedAt).toISOString());
  await shows('answered 404', 'dd');
});

it('filters the task log, and explains a bad filter', async () => {
  await open('web/tasks');
  await shows(sites.news.url);
  await tab.page.getByLabel('Status').selectOption('manual_feedback');
  await button('Filter').click();
  await tab.page.getByText(sites.news.url).first().waitFor({ state: 'detached' });
  await shows('/kettle', 'tbody');
  await tab.page.getByLabel('Source').fill(MARKUP);
  await tab.page.keyboard.press('Enter');
  await shows('source', '[role=alert]');
});

it('says why a source fails, pauses and resumes it, and visits it on request', async () => {
  const row = 'tr:has(a:text-is("down"))';
  await open('overview');
  await follow('2 failing web sources');
  await shows(/^1 failure in a row: .*404/, row);
  await shows(/^http.* is in the review queue/, 'tr:has(a:text-is("shop"))');
  await confirm('Pause', row);
  await shows('paused by', row);
  await button('Resume', row).click();
  sites.down.pages['/'] = article('Back');
  await button('Visit now', row).click();
  await shows('healthy', row);
});

it("explains each candidate's score, and fetches only the one that is promoted", async () => {
  const [study, login] = ['article[aria-label$="/study"]', 'article[aria-label*="/login"]'];
  await open('web/candidates');
  await shows(`the study ${MARKUP}`, study);
  expect(await tab.page.locator(`${login} :is(.figure, .term)`).allTextContents()).toEqual([
    '-0.30',
    '1 independent referrer +0.30',
    'no domain reputation 0.00',
    'tracking parameters −0.20',
    'a utility page −0.40',
  ]);
  await button('Reject', login).click();
  await button('Promote', study).click();
  await shows('No pending candidates.');
  await until('the study is fetched', () => sites.cited.paths().includes('/study'));
  await follow('rejected');
  await shows('rejected by', login);
  expect(sites.cited.paths().join()).not.toContain('/login');
});

it("shows a review's snapshot as text, and dismisses it or reads the page again", async () => {
  await open('web/reviews');
  await follow(`Kettle ${MARKUP}`);
  await shows('Not found: price.');
  expect(await tab.page.locator('[aria-label=Snapshot] pre').textContent()).toBe(PRICELESS);
  expect(await tab.page.locator('main :is(img, script)').count()).toBe(0);
  await confirm('Dismiss');
  await shows('No page needs a review.');

  await tab.api.post('/v1/web/sources/shop/collect');
  await follow(`Kettle ${MARKUP}`);
  sites.shop.pages['/kettle'] = article('Kettle', PROSE, '<b class="price">¥1,299</b>');
  await button('Read again').click();
  await shows('No page needs a review.');
  await listed('documents?source=shop', 1);
  await open('web/review?id=gone');
  await shows('gone', '[role=alert]');
});

it('reads a day of the task log once it has been archived', async () => {
  const [task] = await tab.api.list<{ requestStartedAt: number }>('/v1/web/tasks?status=failed');
  const day = new Date(task!.requestStartedAt).toISOString().slice(0, 10);
  await tab.restartDaysLater(40);
  await until('the archive', async () => (await tab.api.list(`/v1/web/tasks/archive?day=${day}`)).length);
  await open('web/tasks');
  await follow('Archive');
  await shows('Choose a day');
  await tab.page.getByLabel('Day').fill(day);
  await button('Filter').click();
  await shows(/^404$/, `tr:has-text("${sites.down.url}")`);
});
