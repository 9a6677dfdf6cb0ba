import { Api, Downstream, Program, ROOT, until } from '#dev/rig';
import { completion, inTurn } from '../contract/test/scripted.js';
import { example } from './example.js';

const PATH = '/v1/chat/completions';
const FIXED = 'Our assistant is away just now. Please try again in a few minutes.';
const UNTOUCHED = ['reserved', 'paid', 'reserved', 'paid'];

let model: Downstream;
const shop = example(['--no-sale'], async () => {
  model = await Downstream.start();
  return { MODEL_URL: `${model.url}/v1`, MODEL_NAME: 'far-model', MODEL_KEY: 'key-of-the-far-model' };
});
afterAll(() => model.close());

const lastRequest = () => model.at(PATH).at(-1)!;

/** Has the model make one call. Resolves to the turn, and what the model was told. */
async function calling(customer, name, args) {
  const call = { id: 'c', type: 'function', function: { name, arguments: JSON.stringify(args) } };
  model.on(PATH, inTurn(completion({ tool_calls: [call] }), completion('It is done.')));
  const turn = await customer.say('Help');
  return { ...turn, told: lastRequest().body.messages.at(-1).content };
}

it('offers the model at the URL six tools, and only its own conversation with each customer', async () => {
  model.on(PATH, () => completion('Noted.'));
  expect(await shop.a.say('I am A')).toMatchObject({ reply: 'Noted.' });
  await shop.b.say('I am B');
  await shop.a.say('Who am I?');
  const { headers, body } = lastRequest();
  expect([headers.authorization, body.model]).toEqual(['Bearer key-of-the-far-model', 'far-model']);
  expect(body.messages.slice(1).map(({ content }) => content)).toEqual(['I am A', 'Noted.', 'Who am I?']);
  expect(body.tools.map((tool) => tool.function.name).join(' ')).toBe(
    'coupons_list merchants_get orders_list orders_get orders_cancel orders_refund',
  );
  expect((await shop.a.state()).modelLabel).toContain('far-model');
  const tables = await shop.rows(`SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1`);
  expect(tables.map(({ tablename }) => tablename)).toEqual(['coupons', 'merchants', 'orders', 'reach_outbox']);
});

it.each([
  ['coupons_list', {}, /Dinner for two.*"remaining":100/],
  ['merchants_get', { merchantId: 2 }, /Tea House/],
  ['orders_list', {}, /^\{"rows":\[\{"id":1,[^}]+\},\{"id":2,[^}]+\}\]/],
  ['orders_get', { orderId: 3 }, /"rows":\[\]/],
  ['orders_cancel', { orderId: 3 }, /cannot be proposed/],
  ['orders_refund', { orderId: 4 }, /cannot be proposed/],
  ['orders_refund', { orderId: 1 }, /cannot be proposed/],
  ['orders_cancel', { orderId: 3, customerId: 'customer-b' }, /customerId is not a known argument/],
  ['orders_cancel', { orderId: '1 OR true' }, /must be integer/],
  ['orders_place', {}, /may not call/],
])('makes no card and no change when the model calls %s with %j', async (name, args, told) => {
  expect(await calling(shop.a, name, args)).toMatchObject({ cards: [], told: expect.stringMatching(told) });
  expect(await shop.admin.list('/v1/confirmations?status=any')).toEqual([]);
  expect(await shop.statuses()).toEqual(UNTOUCHED);
});

it('lets nobody but its customer decide a card, and only once, whatever the model claims', async () => {
  const { reply, cards } = await calling(shop.a, 'orders_refund', { orderId: 2 });
  expect([reply, cards]).toMatchObject(['It is done.', [{ orderId: 2, status: 'pending' }]]);
  const approval = { cardId: cards[0].id, decision: 'approve' };
  const forged = new Api(shop.a.api.url, shop.b.api.key.replace('customer-b', 'customer-a'));
  expect((await shop.b.act('decide', { ...approval, customerId: 'customer-a' })).status).toBe(404);
  expect((await forged.post('/api/decide', approval)).status).toBe(401);
  expect(JSON.stringify(await shop.b.state())).not.toContain(approval.cardId);
  expect(await shop.admin.list('/v1/confirmations')).toHaveLength(1);
  expect(await shop.statuses()).toEqual(UNTOUCHED);

  const answers = await Promise.all([1, 2].map(() => shop.a.act('decide', approval)));
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
  await until('the refund', async () => (await shop.a.state()).turns.at(-1).cards[0].status === 'done');
  expect(await shop.statuses()).toEqual(['reserved', 'refunded', 'reserved', 'paid']);
});

it("puts a cancelled order's coupon back on sale, once however many cards are confirmed", async () => {
  await shop.rows('UPDATE coupons SET stock = 1 WHERE id = 2');
  const orderId = (await shop.a.buy(2)).orderId;
  expect(await shop.b.buy(2)).toEqual({ outcome: 'sold-out' });
  const propose = async () => (await calling(shop.a, 'orders_cancel', { orderId })).cards[0].id;
  const [first, second] = [await propose(), await propose()];

  await shop.a.confirm(first);
  expect((await shop.a.state()).offers[1].remaining).toBe(1);
  expect(await shop.a.buy(2)).toMatchObject({ outcome: 'sold' });
  await shop.a.confirm(second);
  expect([await shop.a.buy(2), await shop.b.buy(2)]).toEqual([{ outcome: 'already-bought' }, { outcome: 'sold-out' }]);
});

it('frees no stock for an order that the quota never counted', async () => {
  await shop.rows('UPDATE orders SET coupon_id = 2 WHERE id = 3');
  await shop.b.confirm((await calling(shop.b, 'orders_cancel', { orderId: 3 })).cards[0].id);
  expect(await shop.b.buy(2)).toEqual({ outcome: 'sold-out' });
});

it('stops a model that never stops calling tools', async () => {
  const before = model.hits.length;
  model.on(PATH, () => completion({ tool_calls: [{ id: 'c', function: { name: 'orders_list', arguments: '{}' } }] }));
  expect(await shop.b.say('Go on')).toMatchObject({ status: 'dead' });
  expect(model.hits.length - before).toBe(8);
});

it('refuses bad requests by their cause', async () => {
  const answers = await Promise.all([
    shop.a.act('buy', { couponId: 3 }),
    shop.a.act('buy', { couponId: '1' }),
    shop.a.act('say', { text: ' ' }),
    shop.a.act('say', { text: 'x'.repeat(20_000) }),
    shop.a.act('decide', { cardId: '../keys', decision: 'approve' }),
    shop.a.api.post('/api/say', '{'),
  ]);
  expect(answers.map(({ status }) => status)).toEqual([404, 400, 400, 413, 400, 400]);
  const program = new Program(['examples/flash-sale/start.mjs'], {
    cwd: ROOT,
    env: { MODEL_URL: model.url, MODEL_NAME: '' },
  });
  expect([await program.exited, program.stderr]).toEqual([1, 'With MODEL_URL, set MODEL_NAME too.\n']);
});

it("gives the fixed reply for as long as the model's server is gone, also past its breaker's threshold", async () => {
  model.close();
  for (let n = 0; n < 12; n++) expect(await shop.b.say(`Hello ${n}`)).toMatchObject({ reply: FIXED });
});
