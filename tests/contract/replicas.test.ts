import { Redis } from 'ioredis';
import { until } from '#dev/rig';
import { deferred } from '#support';
import { connect, KEY } from './test/mcp-client.js';
import { completion, hang, http, inTurn, model, read, scripted } from './test/scripted.js';

const world = scripted('kafka', () => ({
  tools: [
    read('private', { agents: ['other'] }),
    read('paced', { rateLimitPerSec: 10 }),
    read('narrow', { maxConcurrency: 2 }),
    read('single', { maxConcurrency: 1, timeoutMs: 200, breaker: { failureThreshold: 100 } }),
    read('fragile', { breaker: { openMs: 3000 } }),
    read('tripped', { breaker: { failureThreshold: 1, openMs: 300 } }),
    read('probed', { healthCheckPath: '/health', healthCheckIntervalMs: 100 }),
    http('coupon', { quota: { stock: 5, name: '${payload.sale}', key: '${payload.user}', perKey: 1 } }),
    http('refund', { keyTemplate: '${payload.orderId}' }),
    http('ticket'),
    model('front', { fallbacks: ['vip', 'spare'], breaker: { failureThreshold: 2, openMs: 600_000 } }),
    model('vip', { agents: ['other'] }),
    model('spare', { maxConcurrency: 1 }),
  ],
  agents: [
    { name: 'needs-probed', tools: ['probed'] },
    { name: 'needs-tripped', tools: ['tripped'] },
    { name: 'needs-front', tools: ['front'] },
  ],
  routes: {
    OTHER: { targets: [{ agent: 'other' }] },
    ...Object.fromEntries(
      ['hold', 'skip', 'run'].map((whenToolDown) => [
        whenToolDown,
        { targets: [{ agent: 'needs-probed', whenToolDown }] },
      ]),
    ),
    TRIPPED: { targets: [{ agent: 'needs-tripped' }], retry: { maxAttempts: 1 } },
    FRONT: { targets: [{ agent: 'needs-front' }] },
  },
  settings: { sessionTtlSec: 3600 },
}));
const { send, run, output, on, hits } = world;

const caller = (ctx, { toolId, args }) => ctx.callTool(toolId, args);
const call = (toolId, args = {}, event = {}) => run(caller, { ...event, payload: { toolId, args } });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));
const statusOf = async (toolId) =>
  (await world.api.get('/v1/tools')).body.items.find((tool) => tool.toolId === toolId).status;
/** Each call is made in a turn of its own, so that they spread over the proxies. */
const codesOf = (toolId, count) =>
  output(
    async (ctx, { toolId, count }) => {
      const calls = [];
      for (let n = 0; n < count; n++) {
        calls.push(ctx.callTool(toolId, { n }));
        await ctx.callTool('private');
      }
      return (await Promise.all(calls)).map(({ error }) => error?.code ?? 'ok');
    },
    { payload: { toolId, count } },
  );

/** Counts how many requests are open at once. */
function gauge(toolId, answer) {
  const seen = { now: 0, most: 0 };
  on(toolId, async () => {
    seen.most = Math.max(seen.most, ++seen.now);
    await new Promise((resolve) => setTimeout(resolve, 60));
    seen.now--;
    return answer;
  });
  return seen;
}

async function loseRedis() {
  const redis = new Redis(process.env.TEST_REDIS_URL);
  const keys = await redis.keys(`{${world.install.namespace}}:*`);
  await redis.unlink(keys).finally(() => redis.disconnect());
}

let secondGateway;
beforeAll(async () => {
  const { install } = world;
  [, secondGateway] = await Promise.all([install.add('tool-proxy'), install.add('gateway')]);
  // Each proxy logs the calls that it refuses.
  await until(
    'both proxies to take calls',
    async () => {
      await codesOf('private', 4);
      return install.live('tool-proxy').every(({ stderr }) => stderr.includes('TOOL_FORBIDDEN'));
    },
    120_000,
  );
}, 180_000);

it('lets only the listed agents call a tool, and nobody one that is not registered', async () => {
  expect((await call('private')).error).toMatchObject({ code: 'TOOL_FORBIDDEN' });
  expect((await call('privat')).error).toMatchObject({ code: 'TOOL_NOT_REGISTERED' });
  expect(hits('private')).toEqual([]);
  expect(await call('private', {}, { eventType: 'OTHER' })).toMatchObject({ status: 'succeeded' });
});

it('keeps to one rate, and fails no call for it', async () => {
  const startedAt = Date.now();
  const records = await times(30, (n) => call('paced', { n }));
  expect(records).toMatchObject(Array(30).fill({ status: 'succeeded', runs: [{ attempts: 1 }] }));
  expect(hits('paced')).toHaveLength(30);
  hits('paced').forEach(({ at }, n) => expect(at - startedAt).toBeGreaterThanOrEqual(100 * n - 5));
});

it('keeps to one concurrency limit', async () => {
  const open = gauge('narrow', { body: {} });
  expect(await codesOf('narrow', 16)).toEqual(Array(16).fill('ok'));
  expect(open.most).toBeLessThanOrEqual(2);
});

it('gets a slot back from a call that times out, fails or is cut', async () => {
  on(
    'single',
    inTurn(hang, { status: 500 }, (_hit, response) => void response.destroy(), { body: {} }),
  );
  await codesOf('single', 3);
  expect(await call('single')).toMatchObject({ status: 'succeeded' });
});

it('opens a breaker after 10 failures in a row, fails fast, and lets exactly one probe through', async () => {
  const probe = deferred();
  on('fragile', () => (hits('fragile').length > 10 ? probe.promise : { status: 500 }));
  const codes = await output(async (ctx) => {
    const codes = [];
    while (codes.length < 11) codes.push((await ctx.callTool('fragile')).error.code);
    return codes;
  });
  expect([codes, hits('fragile').length]).toEqual([[...Array(10).fill('TOOL_FAILED'), 'CIRCUIT_OPEN'], 10]);

  await until('the breaker to let a probe by', async () => (await statusOf('fragile')) === 'up');
  const eventIds = await times(8, () => send(async (ctx) => (await ctx.callTool('fragile')).error?.code ?? 'ok'));
  const outputs = async () =>
    (await Promise.all(eventIds.map((id) => world.api.record(id)))).flatMap(({ runs }) => runs[0]?.output ?? []);
  await until('seven refusals', async () => (await outputs()).length === 7);
  expect([await outputs(), hits('fragile').length]).toEqual([Array(7).fill('CIRCUIT_OPEN'), 11]);
  probe.resolve({ body: {} });
  await Promise.all(eventIds.map((id) => world.api.ended(id)));
  expect(await codesOf('fragile', 4)).toEqual(Array(4).fill('ok'));
});

it('holds work behind an open breaker, at no cost in attempts', async () => {
  const probe = deferred();
  on(
    'tripped',
    inTurn({ status: 500 }, () => probe.promise),
  );
  await output(async (ctx) => void (await ctx.callTool('tripped')));
  await until('the breaker to let a probe by', async () => (await statusOf('tripped')) === 'up');
  await send(caller, { payload: { toolId: 'tripped' } });
  await until('the probe', () => hits('tripped').length === 2);
  const eventId = await send(caller, { eventType: 'TRIPPED', payload: { toolId: 'tripped' } });
  await world.api.recordWhen(eventId, ({ waitingOn }) => waitingOn?.reason === 'tool');
  probe.resolve({ body: {} });
  expect(await world.api.ended(eventId)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });
});

it('holds, skips or runs work while its tool fails its health probe', async () => {
  on('health', () => ({ status: 503 }));
  await until('a skipped run', async () => (await run(() => 1, { eventType: 'skip' })).runs[0].status === 'skipped');
  const held = await send(caller, { eventType: 'hold', payload: { toolId: 'probed' } });
  expect(await world.api.recordWhen(held, ({ waitingOn }) => waitingOn)).toMatchObject({
    waitingOn: { reason: 'tool', target: 'probed' },
  });
  expect(await output(() => 'ran', { eventType: 'run' })).toBe('ran');
  expect([await statusOf('probed'), hits('probed')]).toEqual(['down', []]);
  on('health', undefined);
  expect(await world.api.ended(held)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });
});

it('keeps fallback models under their own guards, and passes over a first model that keeps failing', async () => {
  on('front', () => ({ status: 500 }));
  const open = gauge('spare', completion('From the spare'));
  const ask = () => call('front', { messages: [{ role: 'user', content: 'Hi' }] }, { eventType: 'FRONT' });
  await times(4, ask);
  const before = hits('front').length;
  expect(await times(4, ask)).toMatchObject(Array(4).fill({ runs: [{ attempts: 1, output: { model: 'spare' } }] }));
  expect([hits('front').length, hits('vip').length, open.most]).toEqual([before, 0, 1]);
});

describe('a quota', () => {
  const take = (sale, user) => call('coupon', { sale, user });

  it('is taken atomically: five in stock, one each', async () => {
    const records = await times(24, (n) => take('spring', `user ${n % 8}`));
    const users = hits('coupon').map(({ body }) => body.user);
    expect([users.length, new Set(users).size]).toEqual([5, 5]);
    expect(records.map(({ error }) => error?.code ?? 'ok').sort()).toEqual([
      ...Array(9).fill('QUOTA_EXHAUSTED'),
      ...Array(10).fill('QUOTA_PER_KEY'),
      ...Array(5).fill('ok'),
    ]);
  });

  it('is given back on a certain failure, and only then', async () => {
    on('coupon', inTurn({ status: 422 }, { status: 500 }));
    const codes = [];
    while (codes.length < 3) codes.push((await take('summer', 'ann')).error.code);
    expect(codes).toEqual(['TOOL_FAILED', 'OUTCOME_UNKNOWN', 'QUOTA_PER_KEY']);
  });
});

it('makes one write of a keyTemplate that both proxies are asked for', async () => {
  gauge('refund', { body: {} });
  expect(await times(12, () => call('refund', { orderId: 'A' }))).toMatchObject(
    Array(12).fill({ status: 'succeeded' }),
  );
  expect(hits('refund')).toHaveLength(1);
});

it('makes one write of an MCP call that is retried at another gateway', async () => {
  const clients = await Promise.all([world.api.url, secondGateway.url].map((url) => connect(url, world.api.key)));
  const results = await times(6, (n) =>
    clients[n % 2].callTool({ name: 'ticket', arguments: { title: 'mcp' }, _meta: { [KEY]: 'retried' } }),
  );
  expect(hits('ticket')).toHaveLength(1);
  expect(results.map(({ content }) => content)).toEqual(Array(6).fill(results[0].content));
});

describe('when Redis loses everything', () => {
  it("keeps each conversation's session, in which a retry counts once", async () => {
    const count = async (ctx) => {
      const turns = ((await ctx.session.get('turns')) ?? 0) + 1;
      await ctx.session.set('turns', turns);
      if (ctx.attempt === 1) throw new Error('Again');
      return turns;
    };
    expect(await output(count, { correlationId: 'ann' })).toBe(1);
    await loseRedis();
    expect([await output(count, { correlationId: 'ann' }), await output(count, { correlationId: 'bob' })]).toEqual([
      2, 1,
    ]);
    expect((await run(count)).error).toMatchObject({ code: 'NO_SESSION' });
  });

  it('makes no second write for a copy of an event, and keeps quotas', async () => {
    const copy = () => call('ticket', { title: 'copied' }, { bizKey: 'copied' });
    const first = await copy();
    await loseRedis();
    expect(await copy()).toMatchObject({ status: 'duplicate', duplicateOf: first.eventId });
    expect(hits('ticket').filter(({ body }) => body.title === 'copied')).toHaveLength(1);
    expect((await call('coupon', { sale: 'spring', user: 'late' })).error).toMatchObject({ code: 'QUOTA_EXHAUSTED' });
  });
});
