import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';
import { ensurePrograms, find } from '#dev/infra';
import { until } from '#dev/rig';
import { example, FOLDER, START_LIMIT_MS } from './example.js';

jest.setTimeout(120_000);

const shop = example([]);

describe('the sale', () => {
  it('is killed while coupons are being sold, and loses Redis twice', () => {
    const { stdout } = shop.program;
    const [sold, committing] = /kill -9 .* (\d+) sold and (\d+) committing/.exec(stdout)!.slice(1).map(Number);
    expect(sold).toBeGreaterThan(0);
    expect(committing).toBeGreaterThan(0);
    expect(sold + committing).toBeLessThan(100);
    expect(stdout.match(/Flushed Redis of [1-9]/g)).toHaveLength(2);
  });

  it('sells exactly 100 coupons of 20,000 attempts, one to a customer, and answers every attempt truly', async () => {
    const orders = await shop.rows('SELECT id, customer_id FROM orders WHERE coupon_id = 1');
    const orderOf = new Map(orders.map(({ id, customer_id }) => [customer_id, id]));
    expect([orders.length, orderOf.size]).toEqual([100, 100]);
    expect(await shop.rows('SELECT last_value::integer FROM reach_outbox_id_seq')).toEqual([{ last_value: 20_000 }]);
    expect(await shop.rows('SELECT FROM reach_outbox')).toEqual([]);

    // A copy ends as a duplicate, or is answered again if the flush took its claim.
    const answered = await shop.admin.list('/v1/events?eventType=PURCHASE_REQUESTED&status=succeeded');
    expect(new Set(answered.map(({ bizKey }) => bizKey)).size).toBe(10_000);
    const untrue = answered.filter(({ bizKey, correlationId, runs: [{ output }] }) => {
      const orderId = orderOf.get(correlationId);
      if (!orderId) return output.outcome !== 'sold-out';
      // In the order of the customer's clicks.
      return bizKey.endsWith(':first') ? output.orderId !== orderId : output.outcome !== 'already-bought';
    });
    expect(untrue.slice(0, 3)).toEqual([]);
    expect(await shop.admin.list('/v1/dead-letters')).toEqual([]);
  });

  it('is built from config, and executors that import nothing but the SDK', () => {
    const sources = readdirSync(join(FOLDER, 'executors')).map((name) => join(FOLDER, 'executors', name));
    const imports = sources.flatMap((path) => readFileSync(path, 'utf8').match(/(?<=from ')[^']+|import\(|require\(/g));
    expect(imports).toEqual(['agent-reach/sdk', 'agent-reach/sdk']);
  });
});

describe('the page, with the scripted model', () => {
  const MARKUP = '<img src=x onerror=alert(1)>';
  const [faults, traffic]: string[][] = [[], []];
  let browser: Browser, a: Page, b: Page;

  async function open(link: string) {
    const page = await browser.newPage({ viewport: { width: 1000, height: 760 } });
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(shop.a.api.url) || faults.push(request.url()));
    page.on('response', async (response) => traffic.push(await response.text().catch(() => '')));
    await page.goto(link);
    return page;
  }
  async function say(page: Page, text: string) {
    await page.getByLabel('Message').fill(text);
    // Otherwise the next message could overtake this one.
    await Promise.all([page.waitForResponse('**/api/say'), page.keyboard.press('Enter')]);
  }
  const shows = (page: Page, selector: string, text: string | RegExp) =>
    page.locator(selector, { hasText: text }).first().waitFor();

  beforeAll(async () => {
    await ensurePrograms(['chromium']);
    const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    browser = await chromium.launch({ executablePath: find('chromium'), args });
    [a, b] = await Promise.all([open(shop.a.link), open(shop.b.link)]);
  }, START_LIMIT_MS);
  afterEach(() => {
    expect(faults.splice(0)).toEqual([]);
    expect(traffic.filter((text) => text.includes(shop.admin.key) || /reach_[\w-]{20}/.test(text))).toEqual([]);
  });
  afterAll(() => browser?.close());

  it('says that it is a script, and sells each coupon from its own stock', async () => {
    await shows(a, '#model', 'from a script, not from a model');
    await a.locator('#offers li', { hasText: 'Dinner for two' }).getByRole('button').click();
    await shows(a, '#purchase', 'Sold out.');
    await a.locator('#offers li', { hasText: 'A pot of tea' }).getByRole('button').click();
    await shows(a, '#orders li', 'A pot of tea');
  });

  it('shows a card to its customer alone, and cancels only once it is confirmed', async () => {
    await say(a, 'Tell me about order 1');
    await say(a, 'Please cancel it');
    await shows(a, 'article', /Cancel order 1\?Lunch set, \$4.50/);
    await say(b, 'Cancel order 1');
    await shows(b, '.reply', 'I cannot do that');
    expect(await b.locator('article').count()).toBe(0);
    expect(await shop.statuses()).toEqual(['reserved', 'paid', 'reserved', 'paid']);

    await a.reload();
    await a.getByRole('button', { name: 'Confirm' }).click();
    await shows(a, 'article', 'Done.');
    expect(await shop.statuses()).toEqual(['cancelled', 'paid', 'reserved', 'paid']);
  });

  it('keeps an order whose card is turned down', async () => {
    await say(a, 'Refund order 2');
    await shows(a, 'article', 'Refund order 2?');
    await a.getByRole('button', { name: 'Keep the order' }).click();
    await shows(a, 'article', 'You kept the order.');
    expect((await shop.statuses())[1]).toBe('paid');
  });

  it("shows the customer's, the model's and the tables' markup as text", async () => {
    await shop.rows(`UPDATE coupons SET title = '${MARKUP}' WHERE id = 4`);
    await say(b, `order 4 ${MARKUP}`);
    await say(b, 'refund it');
    for (const place of ['.customer', '.reply', '#orders li', 'article']) await shows(b, place, MARKUP);
    expect(await b.locator('img').count()).toBe(0);
    await b.getByRole('button', { name: 'Confirm' }).click();
    await until('the refund', async () => (await shop.statuses())[3] === 'refunded');
  });

  it('gives the fixed reply in an outage', async () => {
    await say(a, 'outage');
    await shows(a, '.reply', 'Our assistant is away just now.');
  });
});
