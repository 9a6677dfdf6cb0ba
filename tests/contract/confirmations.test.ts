import { Api, until } from '#dev/rig';
import { completion, http, inTurn, model, read, scripted } from './test/scripted.js';

const ORDER = { type: 'object', required: ['orderId'], properties: { orderId: { type: 'string', pattern: '^A-' } } };
const world = scripted('embedded', () => ({
  tools: [
    http('cancel', { confirm: true, inputSchema: ORDER }),
    http('refund', { confirm: { amount: { $gt: 100 } } }),
    http('hasty', { confirm: true, confirmTtlMs: 300 }),
    http('return', {
      confirm: true,
      proposeOnlyIf: {
        toolId: 'owned',
        args: { id: '${payload.orderId}', by: '${event.correlationId}' },
        result: { status: 'paid' },
      },
    }),
    read('owned', { agents: ['listener'] }),
    http('sell', { quota: { stock: 1 } }),
    http('unsell', { confirm: true, givesBack: { toolId: 'sell', once: '${result.id}' } }),
    http('note'),
    http('ship', { confirm: true, keyTemplate: '${payload.n}' }),
    http('ailing', { confirm: true, healthCheckPath: '/health', healthCheckIntervalMs: 200 }),
    read('lookup'),
    read('flaky'),
    read('heard'),
    model('chat'),
  ],
  routes: {
    PLATFORM: {
      matchWhen: { eventType: { $prefix: 'CONFIRMATION_' } },
      targets: [{ agent: 'listener' }],
    },
    SHORT: { budget: { deadlineMs: 10_000 } },
  },
  files: {
    'executors/listener.mjs': `export default { name: 'listener',
      handle: ({ eventType, payload }, ctx) => ctx.callTool('heard', { eventType, ...payload }) };`,
  },
}));
const { send, run, output, on, hits } = world;

const cancels = (orderId) => hits('cancel').filter(({ body }) => body.orderId === orderId);
const pendingFor = async (eventId) =>
  (await world.api.list('/v1/confirmations')).filter((item) => item.eventId === eventId);
const asked = (eventId) => until('a confirmation', async () => (await pendingFor(eventId))[0]);
const decide = (id, verb, body?) => world.api.post(`/v1/confirmations/${id}/${verb}`, body);
const heard = (id) => hits('heard').flatMap(({ body }) => (body.id === id ? body : []));
async function propose(orderId) {
  const eventId = await send((ctx, { orderId }) => ctx.callTool('cancel', { orderId }), { payload: { orderId } });
  return { eventId, ...(await asked(eventId)) };
}

it('asks nobody about an order number that a model invented, and tells the agent so', async () => {
  const record = await run((ctx) => ctx.callTool('cancel', { orderId: '12345' }));
  expect(record.error).toMatchObject({ code: 'INVALID_ARGUMENTS', field: 'orderId' });
  expect([await pendingFor(record.eventId), cancels('12345')]).toEqual([[], []]);
});

it('gives the agent the real answer about a likely one, and nothing to report before that', async () => {
  on('cancel', () => ({ status: 404, body: { error: 'No such order' } }));
  const { id, eventId } = await propose('A-invented');
  const waiting = await world.api.recordWhen(eventId, ({ status }) => status === 'waiting');
  expect(waiting.waitingOn).toMatchObject({ reason: 'confirmation', target: 'cancel' });
  expect([waiting.runs[0].output, cancels('A-invented')]).toEqual([undefined, []]);
  await decide(id, 'approve');
  expect((await world.api.ended(eventId)).error).toMatchObject({ code: 'TOOL_FAILED', status: 404 });
  expect(cancels('A-invented')).toHaveLength(1);
  on('cancel', undefined);
});

it('asks nobody about a write that could not start', async () => {
  const record = await run((ctx) => ctx.callTool('cancel', { orderId: 'A-late' }), { eventType: 'SHORT' });
  expect(record.error).toMatchObject({ code: 'BUDGET_EXCEEDED', toolId: 'cancel' });
});

it('gives a quota back only once the undoing is known to have happened', async () => {
  const sell = async () => (await run((ctx) => ctx.callTool('sell', {}))).error?.code ?? 'sold';
  async function unsell(verb) {
    const { id, eventId } = await asked(await send((ctx) => ctx.callTool('unsell', {})));
    await decide(id, verb);
    return world.api.ended(eventId);
  }
  on('unsell', inTurn({ body: {} }, { status: 500 }));
  expect(await sell()).toBe('sold');
  const [rejected, unnamed, unknown] = [await unsell('reject'), await unsell('approve'), await unsell('approve')];
  expect([rejected.status, unnamed.status, unknown.status]).toEqual(['dead', 'succeeded', 'manual']);
  expect(await sell()).toBe('QUOTA_EXHAUSTED');

  const { eventId } = unknown;
  await world.api.post('/v1/dead-letters/resolve', { eventIds: [eventId], outcome: 'happened', result: { id: 7 } });
  await world.api.recordWhen(eventId, ({ status }) => status === 'succeeded');
  expect([await sell(), await sell()]).toEqual(['sold', 'QUOTA_EXHAUSTED']);
});

describe('proposeOnlyIf', () => {
  const giveBack = (ctx) => ctx.callTool('return', { orderId: 'A-1' });

  it.each([
    [{ body: { status: 'secret' } }, 'PRECONDITION_FAILED', 1],
    [{ status: 404, body: 'secret' }, 'PRECONDITION_FAILED', 1],
    [{ status: 503, body: 'secret' }, 'TOOL_FAILED', 3],
  ])('asks nobody when the read answers %j, and keeps that answer from the agent', async (answer, code, attempts) => {
    on('owned', () => answer);
    const record = await run(giveBack, { correlationId: 'unmet' });
    expect(record).toMatchObject({ error: { code, stage: 'precondition', toolId: 'return' }, runs: [{ attempts }] });
    expect(JSON.stringify(record)).not.toContain('secret');
    expect(hits('owned').at(-1).body).toEqual({ id: 'A-1', by: 'unmet' });
    expect([await world.api.list('/v1/confirmations?status=any&correlationId=unmet'), hits('return')]).toEqual([
      [],
      [],
    ]);
  });

  it('asks when it holds, and does not read again after the approval', async () => {
    on('owned', inTurn({ body: { status: 'paid' } }, { status: 404 }));
    const { id, eventId } = await asked(await send(giveBack, { correlationId: 'met' }));
    await decide(id, 'approve');
    expect([(await world.api.ended(eventId)).status, hits('return').length]).toEqual(['succeeded', 1]);
  });
});

it('asks only where the test of the arguments holds, also for a number written as text', async () => {
  await output((ctx) => ctx.callTool('refund', { amount: 100 }));
  for (const amount of [101, '5000']) {
    const eventId = await send((ctx, { amount }) => ctx.callTool('refund', { amount }), { payload: { amount } });
    expect(await asked(eventId)).toMatchObject({ agent: 'scripted', toolId: 'refund', args: { amount } });
  }
  expect(hits('refund')).toHaveLength(1);
});

it('has one outcome of racing decisions', async () => {
  await Promise.all(
    [0, 1, 2, 3].map(async (n) => {
      const { id, eventId } = await propose(`A-race-${n}`);
      const verbs = ['approve', 'reject', 'approve', 'reject', 'approve'].slice(n % 2);
      const answers = await Promise.all(verbs.map((verb) => decide(id, verb)));
      const [winner, ...losers] = answers.sort((a, b) => a.status - b.status);
      const outcome = winner.body.status;
      expect(losers).toMatchObject(losers.map(() => ({ status: 409, body: { code: 'ALREADY_DECIDED', outcome } })));
      const { status } = await world.api.ended(eventId);
      expect([status, cancels(`A-race-${n}`).length]).toEqual(outcome === 'approved' ? ['succeeded', 1] : ['dead', 0]);
    }),
  );
});

it('passes on a rejection with its reason, and raises events that routes can take', async () => {
  const { id, eventId } = await propose('A-no');
  await decide(id, 'reject', { reason: 'It has shipped' });
  expect(await world.api.ended(eventId)).toMatchObject({
    error: { code: 'CONFIRMATION_REJECTED', message: expect.stringContaining('It has shipped') },
    runs: [{ attempts: 1 }],
  });
  await until('both events', () => heard(id).length === 2);
  expect(
    heard(id)
      .map(({ eventType, status }) => [eventType, status])
      .sort(),
  ).toEqual([
    ['CONFIRMATION_DECIDED', 'rejected'],
    ['CONFIRMATION_REQUESTED', 'pending'],
  ]);
});

it('expires, after which nobody can approve', async () => {
  const record = await run((ctx) => ctx.callTool('hasty'));
  expect(record.error).toMatchObject({ code: 'CONFIRMATION_EXPIRED' });
  const [{ id }] = await world.api.list('/v1/confirmations?status=expired');
  expect(await decide(id, 'approve')).toMatchObject({ status: 409, body: { outcome: 'expired' } });
  expect(hits('hasty')).toEqual([]);
});

it('withdraws the request of a cancelled event', async () => {
  const { id, eventId } = await propose('A-gone');
  await world.api.recordWhen(eventId, ({ status }) => status === 'waiting');
  await world.api.post(`/v1/events/${eventId}/cancel`);
  expect(await decide(id, 'approve')).toMatchObject({ status: 409, body: { outcome: 'withdrawn' } });
});

it('spends an approval on one call with exactly its arguments', async () => {
  const eventId = await send(async (ctx) => {
    await ctx.callTool('cancel', { orderId: 'A-once' });
    await ctx.callTool('cancel', { orderId: 'A-once' });
  });
  const first = await asked(eventId);
  await decide(first.id, 'approve');
  expect((await asked(eventId)).id).not.toBe(first.id);
  expect(cancels('A-once')).toHaveLength(1);

  const shifty = await send((ctx) => ctx.callTool('cancel', { orderId: `A-shifty-${Math.random()}` }, { key: 'same' }));
  const shown = await asked(shifty);
  await decide(shown.id, 'approve');
  expect((await asked(shifty)).args).not.toEqual(shown.args);
  expect(hits('cancel').filter(({ text }) => text.includes('shifty'))).toEqual([]);
});

it('lets no executor approve its own write', async () => {
  const eventId = await send(async (ctx) => {
    const { data } = await ctx.callTool('cancel', { orderId: 'A-self' }, { detach: true, approved: true });
    const payload = { id: data.confirmationId, status: 'approved' };
    const forged = await ctx.emit({ eventType: 'CONFIRMATION_DECIDED', payload });
    return { forged: forged.eventId, key: process.env.REACH_ADMIN_KEY ?? null };
  });
  const { forged, key } = (await world.api.ended(eventId)).runs[0].output;
  await world.api.ended(forged);
  expect([key, await pendingFor(eventId), cancels('A-self')]).toMatchObject([null, [{ status: 'pending' }], []]);
});

it('takes a decision only by POST, from a key with the scope or the token for that call, and audits it', async () => {
  const { api } = world;
  const [mine, other] = await Promise.all([propose('A-mine'), propose('A-other')]);
  const user = new Api(api.url, (await decide(mine.id, 'token')).body.token);
  const reader = new Api(api.url, (await api.post('/v1/keys', { name: 'reader', scopes: ['read'] })).body.key);
  const refusals = await Promise.all([
    api.get(`/v1/confirmations/${mine.id}/approve`),
    reader.post(`/v1/confirmations/${mine.id}/approve`),
    user.post(`/v1/confirmations/${other.id}/approve`),
    user.post(`/v1/confirmations/${mine.id}/token`),
    user.get('/v1/confirmations'),
  ]);
  expect(refusals.map(({ status }) => status)).toEqual([404, 403, 403, 403, 403]);
  expect((await user.get(`/v1/confirmations/${mine.id}`)).body).toMatchObject({ status: 'pending', args: mine.args });
  expect((await user.post(`/v1/confirmations/${mine.id}/approve`)).status).toBe(200);
  expect((await user.post(`/v1/confirmations/${mine.id}/reject`)).status).toBe(409);
  expect((await api.list('/v1/audit')).filter(({ target }) => target === mine.id)).toMatchObject([
    { actor: 'token', action: 'confirmation.approved', detail: { eventId: mine.eventId, toolId: 'cancel' } },
    { actor: 'admin', action: 'confirmation.token' },
  ]);
});

it('lets a detached run go on, makes the call on approval, and shows a resumed run what it saw', async () => {
  const eventId = await send(
    async (ctx) => {
      const { data } = await ctx.callTool('cancel', { orderId: 'A-chat' }, { detach: true });
      const executed = await ctx.waitForEvent({ eventType: 'CONFIRMATION_EXECUTED' });
      return [data, executed.payload.result];
    },
    { correlationId: 'chat' },
  );
  const { id } = await asked(eventId);
  await world.api.recordWhen(eventId, ({ waitingOn }) => waitingOn?.reason === 'event');
  await decide(id, 'approve');
  expect((await world.api.ended(eventId)).runs[0].output).toMatchObject([
    { confirmationId: id, status: 'pending' },
    { success: true, data: { id: expect.any(Number) } },
  ]);
  expect(cancels('A-chat')).toHaveLength(1);
});

it("keeps a limited key to its agents' and tools' calls, and lets its token run out", async () => {
  const { id, expiresAt } = await propose('A-limited');
  const path = `/v1/confirmations/${id}`;
  const keyFor = async (name, limits) =>
    new Api(world.api.url, (await world.api.post('/v1/keys', { name, scopes: ['confirm'], ...limits })).body.key);
  for (const [name, limits] of Object.entries({ a: { agents: ['other'] }, b: { tools: ['note'] } })) {
    const key = await keyFor(name, limits);
    const answers = await Promise.all([
      key.get(path),
      ...['approve', 'reject', 'token'].map((verb) => key.post(`${path}/${verb}`)),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    expect(await key.list('/v1/confirmations')).toEqual([]);
  }
  const own = await keyFor('c', { agents: ['scripted'], tools: ['cancel'] });
  expect((await own.get('/v1/confirmations?limit=1')).text).toContain('"toolId":"cancel"');
  const { token } = (await own.post(`${path}/token`)).body;
  expect(JSON.parse(Buffer.from(token.split('.')[1], 'base64url')).expiresAt).toBe(expiresAt + 900_000);
});

describe('an approved detached call', () => {
  const resultOf = (id) =>
    until('its result', async () => (await world.api.get(`/v1/confirmations/${id}`)).body.result);
  async function approved(toolId, n) {
    const eventId = await send(
      async (ctx, { toolId, n }) => {
        await ctx.callTool(toolId, { n }, { detach: true });
        await ctx.waitForEvent({ eventType: 'NEVER' });
      },
      { payload: { toolId, n }, correlationId: `detached-${n}` },
    );
    const { id } = await asked(eventId);
    await world.api.recordWhen(eventId, ({ status }) => status === 'waiting');
    await decide(id, 'approve');
    return { id, eventId };
  }

  it('stays due after retryable failures, and sees a slow sending through', async () => {
    const slow = () => new Promise((resolve) => setTimeout(resolve, 2500, { body: { id: 1 } }));
    on('ship', inTurn(...Array(4).fill({ status: 429 }), slow));
    expect(await resultOf((await approved('ship', 1)).id)).toMatchObject({ success: true });
    expect(hits('ship')).toHaveLength(5);
  }, 60_000);

  it('is not sent while its tool is down, nor once its event is cancelled', async () => {
    world.far.on('/health', () => ({ status: 503 }));
    await until(
      'three failed probes',
      (
        (before) => () =>
          hits('health').length >= before + 3
      )(hits('health').length),
    );
    const [kept, cancelled] = [await approved('ailing', 2), await approved('ailing', 3)];
    await world.api.post(`/v1/events/${cancelled.eventId}/cancel`);
    expect(await resultOf(cancelled.id)).toMatchObject({ error: { code: 'CANCELLED' } });
    expect(hits('ailing')).toEqual([]);
    world.far.on('/health', () => ({ body: {} }));
    expect(await resultOf(kept.id)).toMatchObject({ success: true });
    expect(hits('ailing')).toMatchObject([{ body: { n: 2 } }]);
  }, 60_000);

  it('can be resolved when its outcome is unknown', async () => {
    on('ship', inTurn({ status: 500 }, { body: { id: 'again' } }));
    const { id, eventId } = await approved('ship', 4);
    expect(await resultOf(id)).toMatchObject({ error: { code: 'OUTCOME_UNKNOWN' } });
    expect((await world.api.post(`/v1/events/${eventId}/resolve`, { outcome: 'resend' })).body).toEqual({
      writes: 1,
      calls: 1,
    });
    expect(await resultOf(id)).toMatchObject({ data: { id: 'again' } });
  });
});

it('waits through a crash, and then runs no sibling call again', async () => {
  on('chat', () => completion(`A-worded-${hits('chat').length}`));
  on('flaky', inTurn({ status: 503 }, { body: {} }));
  on('cancel', () => ({ body: { refunded: 12 } }));
  const eventId = await send(async (ctx) => {
    const seen = await Promise.all([ctx.callTool('lookup'), ctx.callTool('flaky')]);
    const { data } = await ctx.callTool('chat', { messages: [{ role: 'user', content: JSON.stringify(seen) }] });
    const calls = [['cancel', { orderId: data.text }], ['note'], ['lookup', { again: true }]];
    return (await Promise.all(calls.map((call) => ctx.callTool(...call))))[0];
  });
  const ended = await run((ctx) => ctx.callTool('cancel', { orderId: 'A-detached' }, { detach: true }));
  await world.api.recordWhen(eventId, ({ status }) => status === 'waiting');
  await world.install.killAll();
  await world.install.startAll();

  for (const each of [eventId, ended.eventId]) await decide((await asked(each)).id, 'approve');
  expect(await world.api.ended(eventId)).toMatchObject({ runs: [{ attempts: 1, output: { refunded: 12 } }] });
  expect(['lookup', 'flaky', 'chat', 'note'].map((toolId) => hits(toolId).length)).toEqual([2, 1, 1, 1]);
  await until('the detached call', () => cancels('A-detached').length);
  expect([cancels('A-worded-1').length, cancels('A-detached').length]).toEqual([1, 1]);
}, 120_000);
