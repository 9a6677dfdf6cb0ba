import { chromium, type Browser, type Page } from 'playwright-core';
import { ensurePrograms, find } from '#dev/infra';
import { Downstream, Install, until, type Api } from '#dev/rig';
import { shop } from './shop.js';

const BIG = '9007199254740993';
const MARKUP = '<img src=x onerror=alert(1)>';

jest.setTimeout(120_000);

let service: Downstream, install: Install, api: Api, browser: Browser, page: Page;
const faults: string[] = [];
const urls: string[] = [];

beforeAll(async () => {
  await ensurePrograms(['chromium']);
  service = await Downstream.start();
  install = await Install.create({ mode: 'embedded', project: shop, env: { SERVICE_URL: service.url } });
  api = install.api;
  const program = await install.spawn();
  const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  browser = await chromium.launch({ executablePath: find('chromium'), args });
  await program.printed(/is ready at/, 240_000);
  page = await browser.newPage();
  page.on('request', (request) => urls.push(request.url()));
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  await page.goto(api.url);
  await signIn(api.key);
}, 600_000);

afterEach(() => {
  expect(faults.splice(0)).toEqual([]);
  expect(urls.filter((url) => !url.startsWith(`${api.url}/`) || url.includes(api.key))).toEqual([]);
});

afterAll(async () => {
  await browser?.close();
  await install?.close();
  service.close();
});

async function signIn(key: string) {
  await page.getByLabel('API key').fill(key);
  await page.keyboard.press('Enter');
}
const open = (place: string) => page.goto(`${api.url}/#/${place}`);
const shows = (text: string | RegExp, within = 'body') => page.locator(within).getByText(text).first().waitFor();
const button = (name: string, within = 'body') => page.locator(within).getByRole('button', { name, exact: true });
async function confirm(name: string, within?: string) {
  await button(name, within).click();
  await button(name, 'dialog').click();
}
async function search(text: string) {
  await page.locator('main').focus();
  await page.keyboard.press('/');
  await page.keyboard.type(text);
  await page.keyboard.press('Enter');
}

it('is served under a strict policy, keeps the key for the tab only, and says when there is nothing', async () => {
  const policy = (await fetch(api.url)).headers.get('content-security-policy');
  expect(policy).toContain("default-src 'none'; script-src 'self'");
  expect(policy).not.toContain('unsafe');
  await open('dead-letters');
  await page.reload();
  await shows('No dead letters.');
  expect(JSON.stringify(await page.context().storageState())).not.toContain(api.key);
});

it('finds an event by any of its keys from the keyboard, and shows its payload as exact text', async () => {
  const event = `{"eventType":"USER_MESSAGE","source":"chat","eventId":"a/b?c#d","bizKey":"m-1","correlationId":"c-1","payload":{"id":${BIG},"text":"${MARKUP}"}}`;
  await api.post('/v1/events', event);
  await until('it is listed', async () => (await api.list('/v1/events?bizKey=m-1&status=succeeded')).length);
  for (const text of ['a/b?c#d', 'm-1', 'c-1']) {
    await search('nothing');
    await shows('No event has this id');
    await search(text);
    await shows(/^Succeeded in .*, handled by support\.$/);
  }
  expect(await page.locator('[aria-label=Payload] pre').textContent()).toBe(
    `{\n  "id": ${BIG},\n  "text": "${MARKUP}"\n}`,
  );
  expect(await page.locator('main img').count()).toBe(0);
});

it('shows a stuck call as an open span, among its attempts, children and budget, and follows it to its end', async () => {
  let release!: () => void;
  const released = new Promise<object>((resolve) => (release = () => resolve({})));
  service.on('/payments.charge', () => released);
  await open(`event?id=${await api.send({ eventType: 'ORDER_PLACED' })}`);
  await shows(/^Running: orders has been in the tool payments\.charge for/);
  await shows('open', '.tool.open');
  await shows('kb.search', '.waterfall');
  await shows('of 10', '.budget');
  release();
  await shows(/^Succeeded in/);
  expect(await page.locator('.waterfall .open').count()).toBe(0);
});

it('tails the events that match a filter', async () => {
  await open('tail?status=unrouted');
  await shows('live', '.badge');
  await api.run({ eventType: 'USER_MESSAGE' });
  await api.send({ eventType: 'PING' });
  await shows('Unrouted: no route matched this PING from test.');
  expect(await page.locator('tbody tr').count()).toBe(1);
});

it('groups dead letters by cause, replays one cause in bulk, and resolves the manual queue', async () => {
  service.on('/kb.search', () => ({ status: 400 }));
  service.on('/payments.charge', (_hit, response) => void response.destroy());
  const dead = await api.sendAll([1, 2, 3].map(() => ({ eventType: 'USER_MESSAGE' })));
  await Promise.all(dead.map((id) => api.ended(id)));
  service.on('/kb.search', undefined);
  const manual = await api.run({ eventType: 'ORDER_PLACED' });
  await open(`event?id=${dead[0]}`);
  await shows(/^Dead: support failed after 1 attempt, with /);

  await open('dead-letters');
  await shows(/^3$/, '[aria-label=Dead]');
  await shows('OUTCOME_UNKNOWN', '[aria-label="Manual queue"]');
  await confirm('Replay', '[aria-label=Dead]');
  await shows('No dead letters.');
  for (const id of dead) await api.recordWhen(id, ({ status }) => status === 'succeeded');
  expect((await api.record(manual.eventId)).replays).toBeFalsy();

  const charges = service.at('/payments.charge').length;
  await button('Resolve').click();
  await page.getByLabel('It happened').check();
  await button('Resolve', 'dialog').click();
  await api.recordWhen(manual.eventId, ({ status }) => status === 'succeeded');
  expect(service.at('/payments.charge')).toHaveLength(charges);
});

it('leads from a waiting event to its confirmation, and approves it', async () => {
  const id = await api.send({ eventType: 'REFUND_ASKED', payload: { cents: 1250 } });
  await open(`event?id=${id}`);
  await shows(/for a person to confirm the call to payments\.refund\.$/);
  await page.getByRole('link', { name: 'Go to confirmations' }).click();
  await shows('refunds asks to call payments.refund');
  expect(service.at('/payments.refund')).toEqual([]);
  await confirm('Approve');
  await shows('No pending confirmations.');
  expect((await api.ended(id)).status).toBe('succeeded');
});

it('cancels an event that waits', async () => {
  const id = await api.send({ eventType: 'USER_MESSAGE', deliverAt: Date.now() + 3_600_000 });
  await open(`event?id=${id}`);
  await shows(/for its delivery time\.$/);
  await confirm('Cancel event');
  await shows(/^Cancelled: /);
  expect((await api.record(id)).status).toBe('cancelled');
});

it('tries, applies and rolls back a change of routes, and overwrites nobody', async () => {
  const routesNow = async () => (await api.get('/v1/config/routes')).text;
  const before = await routesNow();
  const withRoute = (agent: string) =>
    before.replace(
      /]}$/,
      `,{"routeId":"pings","matchWhen":{"eventType":"PONG","payload":{"id":${BIG}}},"targets":[{"agent":"${agent}"}]}]}`,
    );
  const tryOut = async (text: string) => {
    await page.getByLabel('Routes as JSON').fill(text);
    await button('Dry run').click();
  };
  await api.post('/v1/events', `{"eventType":"PONG","source":"test","payload":{"id":${BIG}}}`);
  await until('it is listed', async () => (await api.list('/v1/events?eventType=PONG')).length);
  await open('routes');
  await tryOut('{');
  await shows('JSON', '[role=alert]');
  await tryOut(withRoute('nobody'));
  await shows('nobody', '[role=alert]');
  await tryOut(withRoute('support'));
  await shows(/^1 of the last \d+ events would have gone elsewhere/);
  await shows(BIG, 'ins');
  expect(await routesNow()).toBe(before);
  await confirm('Apply');
  await shows('Revision 2 is in force.');
  expect(await routesNow()).toContain(BIG);

  await page.getByText('Revision 2', { exact: true }).waitFor();
  await page.getByText('Revision 1', { exact: true }).click();
  await confirm('Roll back');
  await shows('revision 3', '[aria-label=Editor]');
  expect(await routesNow()).toBe(before);

  await tryOut(withRoute('support'));
  await api.request('PUT', '/v1/config/routes', withRoute('orders'));
  await confirm('Apply');
  await page.locator('dialog [role=alert]').waitFor();
  await page.keyboard.press('Escape');
  expect(JSON.parse(await routesNow()).routes.at(-1).targets[0].agent).toBe('orders');
});

it.each([
  ['agents', 'refunds'],
  ['tools', 'crm.lookup'],
])('pauses and resumes %s', async (kind, name) => {
  const row = `tr:has-text("${name}")`;
  await open(kind);
  await confirm('Pause', row);
  await shows('paused', row);
  await open('overview');
  await page.getByRole('link', { name: `${name} is paused` }).click();
  await button('Resume', row).click();
  await shows(/^up$/, row);
});

it('charts the traffic, reads a chart by keyboard, and shows a breaker that has opened', async () => {
  service.on('/crm.lookup', () => ({ status: 500 }));
  await api.sendAll(Array.from({ length: 10 }, () => ({ eventType: 'ORDER_PLACED' })));
  await until('the breaker opens', async () => (await api.get('/v1/tools')).text.includes('"status":"open"'));
  await open('overview?minutes=5');
  await shows('crm.lookup has an open breaker');
  await shows(/^open$/, '[aria-label=Breakers]');
  await shows(/^[1-9]/, '[aria-label="Events accepted"]');
  await shows(/support \d/, '[aria-label=Latency]');
  expect(await page.locator('[aria-label=Latency] .line[d^=M]').count()).toBeGreaterThan(0);
  await page.locator('[aria-label=Backlog] .plot').press('ArrowLeft');
  await shows(/waiting · \d\d:\d\d:\d\d/);
});

it('follows the system into the dark, unless told otherwise', async () => {
  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await page.getByLabel('Theme').selectOption('light');
  expect(await background()).toBe(light);
});

it('explains a wrong key, a missing scope and a gateway that has gone', async () => {
  await button('Sign out').click();
  await signIn('wrong');
  await shows('That key is unknown');
  await signIn((await api.post('/v1/keys', { name: 'approver', scopes: ['confirm'] })).body.key);
  await open('events');
  await shows(/not allowed.*read/, 'main');
  await open('confirmations');
  await shows('No pending confirmations.');
  await install.killAll();
  await shows('The gateway does not answer. What is shown may be out of date.');
});
