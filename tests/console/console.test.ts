import type { Page } from 'playwright-core';
import { Downstream, until, type Api } from '#dev/rig';
import { shop } from './shop.js';
import { MARKUP, useTab } from './tab.js';

const BIG = '9007199254740993';

let service: Downstream, api: Api, page: Page;
const tab = useTab(async () => {
  service = await Downstream.start();
  return { project: shop, env: { SERVICE_URL: service.url } };
});
const { open, shows, button, confirm, follow, signIn } = tab;
beforeAll(() => void ({ api, page } = tab));
afterAll(() => service.close());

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
  // The child's spans are loaded apart from the event's, and less often.
  await page.locator('.waterfall .open').first().waitFor({ state: 'detached' });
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

it('pages through a cause, and discards it only once that is confirmed', async () => {
  service.on('/kb.search', () => ({ status: 400 }));
  const ids = await api.sendAll(Array.from({ length: 53 }, () => ({ eventType: 'USER_MESSAGE' })));
  const listed = (status: string) =>
    until(status, async () => (await api.list(`/v1/events?status=${status}`)).length === 53);
  await listed('dead');
  service.on('/kb.search', undefined);
  const pageOf = async (rows: number) => {
    await until(`${rows} rows`, async () => (await page.locator('tbody tr').count()) === rows);
    return page.locator('tbody a').allTextContents();
  };
  await open('dead-letters');
  await page.locator('[aria-label=Dead] .cause a').click();
  const first = await pageOf(50);
  expect(await button('Previous').isDisabled()).toBe(true);
  await button('Next').click();
  expect([...first, ...(await pageOf(3))].sort()).toEqual(ids.toSorted());
  expect(await button('Next').isDisabled()).toBe(true);
  await button('Previous').click();
  expect(await pageOf(50)).toEqual(first);
  await page.getByLabel('Type').fill('NOTHING');
  await page.keyboard.press('Enter');
  await shows('No event matches these filters.');

  await open('dead-letters');
  await button('Discard').click();
  await shows('Discard 53 events?', 'dialog');
  await button('Back').click();
  await listed('dead');
  await confirm('Discard');
  await shows('No dead letters.');
  await listed('dropped');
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

it('rejects a confirmation with a reason, so that the call is never made', async () => {
  const calls = service.at('/payments.refund').length;
  const id = await api.send({ eventType: 'REFUND_ASKED', payload: { note: MARKUP } });
  await open('confirmations');
  await button('Reject').click();
  await page.getByLabel('Reason').fill(`No ${MARKUP}`);
  await page.keyboard.press('Enter');
  await shows('No pending confirmations.');
  await follow('rejected');
  await shows(`: No ${MARKUP}`);
  expect((await api.ended(id)).status).not.toBe('succeeded');
  expect(service.at('/payments.refund')).toHaveLength(calls);
});

it('pauses a route, leads from its held event back to it, and resumes it', async () => {
  const row = 'tr:has-text("support")';
  await open('routes');
  await confirm('Pause', row);
  await shows('paused', row);
  await open('overview');
  await shows('The route support is paused');
  const id = await api.send({ eventType: 'USER_MESSAGE' });
  await open(`event?id=${id}`);
  await shows(/for the route support to be resumed\.$/);
  await follow('Go to routes');
  await shows(/^1$/, row);
  await button('Resume', row).click();
  await shows(/^up$/, row);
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

it('charts the traffic, reads a chart by keyboard, and shows a breaker that has opened and the work that it holds', async () => {
  service.on('/crm.lookup', () => ({ status: 500 }));
  await api.sendAll(Array.from({ length: 10 }, () => ({ eventType: 'ORDER_PLACED' })));
  await until('the breaker opens', async () => (await api.get('/v1/tools')).text.includes('"status":"open"'));
  await api.send({ eventType: 'ORDER_PLACED' });
  await open('overview?minutes=5');
  await shows('crm.lookup has an open breaker');
  await shows(/^open$/, '[aria-label=Breakers]');
  await shows(/crm\.lookup [1-9]/, '[aria-label=Backlog]');
  await shows(/^[1-9]/, '[aria-label="Events accepted"]');
  await shows(/support \d/, '[aria-label=Latency]');
  expect(await page.locator('[aria-label=Latency] .line[d^=M]').count()).toBeGreaterThan(0);
  await page.locator('[aria-label=Backlog] .plot').first().press('ArrowLeft');
  await shows(/waiting · \d\d:\d\d:\d\d/);
});

it('keeps the web and the team out of the menu, since neither is in use', async () => {
  await page.reload({ waitUntil: 'networkidle' });
  expect((await page.locator('[aria-label=Pages] a').allTextContents()).at(-1)).toBe('Tools');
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
  await tab.install.killAll();
  await shows('The gateway does not answer. What is shown may be out of date.');
});
