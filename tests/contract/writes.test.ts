import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { until, writeProject } from '#dev/rig';
import { completion, hang, http, inTurn, model, read, scripted, toolSpans } from './test/scripted.js';

const prechecked = (toolId) => http(toolId, { idempotency: { precheck: 'lookup', settleMs: 10 } });
const world = scripted('embedded', () => ({
  tools: [
    ...['ticket', 'drifting', 'twice', 'keyed', 'blind', 'resent', 'refused', 'noted'].map((toolId) => http(toolId)),
    http('crashing', { timeoutMs: 3000 }),
    http('header', { idempotency: 'header' }),
    http('repeatable', { idempotency: 'repeatable' }),
    ...['landed', 'lost', 'vague'].map(prechecked),
    read('lookup', { method: 'GET', query: { token: '${payload.executionToken}', source: '${event.source}' } }),
    http('refund', { keyTemplate: '${payload.orderId}' }),
    read('flaky'),
    read('mislabelled'),
    model('chat'),
  ],
  routes: { CARELESS: { level: 'L2' }, EVENT_NEEDS_ATTENTION: { targets: [] } },
  settings: { leaseMs: 1000 },
}));
const { run, output, on, hits } = world;
const cut = (_hit, response) => void response.destroy();
const call = (toolId, args = {}, event = {}) =>
  run((ctx, { toolId, args }) => ctx.callTool(toolId, args), { ...event, payload: { toolId, args } });
const tokens = (toolId) => hits(toolId).map(({ headers }) => headers['idempotency-key']);
const resolve = async (eventId, decision) => {
  await world.api.post('/v1/dead-letters/resolve', { eventIds: [eventId], ...decision });
  return world.api.recordWhen(eventId, ({ replays, status }) => replays && !['running', 'waiting'].includes(status));
};

beforeAll(() => on('chat', () => completion(`Wording ${hits('chat').length}`)));

describe('a later execution', () => {
  it("gets the model's earlier answers, and so makes the same write, which is not sent again", async () => {
    const record = await run(async (ctx) => {
      const ask = (content) => ctx.callTool('chat', { messages: [{ role: 'user', content }] });
      const first = await ask('A title?');
      const ticket = await ctx.callTool('ticket', { title: first.data.text });
      // Whole results, costTimeMs and all, as an agent would show them.
      const second = await ask(JSON.stringify([first, ticket]));
      await ctx.callTool('ticket', { title: second.data.text });
      const after = await ask('Anything else?');
      if (ctx.attempt < 3) throw new Error('Again');
      return after.data.text;
    });
    expect(record).toMatchObject({ status: 'succeeded', runs: [{ attempts: 3, output: 'Wording 5' }] });
    expect(hits('ticket').map(({ body }) => body.title)).toEqual(['Wording 1', 'Wording 2']);
  });

  it('goes to a person if it rewords a write, whatever its level', async () => {
    const record = await run(
      async (ctx) => {
        await ctx.callTool('drifting', { title: `Wording ${ctx.attempt}` });
        if (ctx.attempt === 1) throw new Error('Again');
      },
      { eventType: 'CARELESS' },
    );
    expect(record).toMatchObject({ status: 'manual', error: { code: 'REPLAY_DIVERGED', toolId: 'drifting' } });
    expect(hits('drifting')).toHaveLength(1);
  });

  it('may add a write once it has repeated the others, and two equal calls are two writes', async () => {
    await output(async (ctx) => {
      const wanted = ctx.attempt === 1 ? ['a', 'a'] : ['b', 'a', 'a'];
      await Promise.all(wanted.map((title) => ctx.callTool('twice', { title })));
      if (ctx.attempt === 1) throw new Error('Again');
    });
    expect(hits('twice').map(({ body }) => body.title)).toEqual(['a', 'a', 'b']);
    expect(new Set(tokens('twice')).size).toBe(3);
  });

  it('knows a write by its key, whatever the arguments', async () => {
    await output(async (ctx) => {
      await ctx.callTool('keyed', { at: ctx.attempt }, { key: 'welcome' });
      if (ctx.attempt === 1) throw new Error('Again');
    });
    expect(hits('keyed')).toHaveLength(1);
  });

  it('does not make failed calls again on a resume', async () => {
    on('flaky', inTurn({ status: 503 }, { status: 503 }, { status: 503 }, { body: 'true' }));
    const tries = await output(async (ctx) => {
      let tries = 1;
      for (; !(await ctx.callTool('flaky')).success; tries++) await ctx.sleep(1);
      return tries;
    });
    expect([tries, hits('flaky').length]).toEqual([4, 4]);
  });

  it('makes them afresh on a retry, even if a write came after', async () => {
    on('flaky', inTurn({ status: 503 }, { body: 'true' }));
    const record = await run(async (ctx) => {
      const result = await ctx.callTool('flaky');
      await ctx.callTool('noted');
      return result;
    });
    expect(record).toMatchObject({ status: 'succeeded', runs: [{ attempts: 2 }] });
    expect(hits('noted')).toHaveLength(1);
  });
});

describe('a write whose answer is lost', () => {
  it('goes to a person, even if the executor shrugs, and is told how it ended', async () => {
    on('blind', cut);
    const record = await run(async (ctx) => (await ctx.callTool('blind')).data ?? 'never mind', {
      eventType: 'CARELESS',
      correlationId: 'blind',
    });
    expect(record).toMatchObject({ status: 'manual', error: { code: 'OUTCOME_UNKNOWN' }, runs: [{ attempts: 1 }] });
    await until('the page', async () =>
      (await world.api.list('/v1/events?correlationId=blind')).some(
        ({ eventType }) => eventType === 'EVENT_NEEDS_ATTENTION',
      ),
    );
    const resolved = await resolve(record.eventId, { outcome: 'happened', result: 'T-1' });
    expect(resolved).toMatchObject({ status: 'succeeded', runs: [{ output: 'T-1' }] });
    expect(hits('blind')).toHaveLength(1);
  });

  it('is sent again only when a person says so, and not by a plain replay', async () => {
    on('resent', inTurn({ status: 500 }, { body: {} }));
    const { eventId } = await call('resent');
    await world.api.post('/v1/dead-letters/replay', { eventIds: [eventId] });
    await world.api.recordWhen(eventId, ({ replays, status }) => replays === 1 && status === 'manual');
    expect(hits('resent')).toHaveLength(1);
    await world.api.post('/v1/dead-letters/resolve', { eventIds: [eventId], outcome: 'resend' });
    await world.api.recordWhen(eventId, ({ status }) => status === 'succeeded');
    expect(tokens('resent')).toEqual(Array(2).fill(tokens('resent')[0]));
  });

  it('is simply retried where the answer proves that nothing happened', async () => {
    on('refused', inTurn({ status: 429 }, { body: {} }));
    expect(await call('refused')).toMatchObject({ status: 'succeeded', runs: [{ attempts: 2 }] });
  });

  it.each(['header', 'repeatable'])('is sent again under the same token with idempotency: %s', async (toolId) => {
    on(toolId, inTurn(cut, { body: {} }));
    expect(await call(toolId)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 2 }] });
    expect(tokens(toolId)).toEqual([expect.any(String), tokens(toolId)[0]]);
  });

  it.each([
    ['landed', { body: { id: 7 } }, { status: 'succeeded', runs: [{ attempts: 1, output: { id: 7 } }] }, 1],
    ['lost', { status: 404 }, { status: 'succeeded', runs: [{ attempts: 2, output: { id: 8 } }] }, 2],
    ['vague', { body: { hm: 1 } }, { status: 'manual', error: { code: 'OUTCOME_UNKNOWN' } }, 1],
  ])('follows what its precheck says: %s', async (toolId, finding, ending, sendings) => {
    on(toolId, inTurn(cut, { body: { id: 8 } }));
    on('lookup', () => finding);
    expect(await call(toolId)).toMatchObject(ending);
    expect(hits(toolId)).toHaveLength(sendings);
    expect(Object.fromEntries(hits('lookup').at(-1).query)).toEqual({ token: tokens(toolId)[0], source: 'test' });
  });
});

describe('keyTemplate', () => {
  const refunds = (orderId) => hits('refund').filter(({ body }) => body.orderId === orderId);

  it('makes one write of many events, which all get its result', async () => {
    const records = await Promise.all(Array.from({ length: 10 }, (_, n) => call('refund', { orderId: 'A', note: n })));
    expect(refunds('A')).toHaveLength(1);
    expect(new Set(records.map(({ runs }) => runs[0].output.id)).size).toBe(1);
    expect(records.flatMap(toolSpans).filter(({ status }) => status === 'recorded')).toHaveLength(9);
    expect((await call('refund', { orderId: '' })).error).toMatchObject({
      code: 'INVALID_ARGUMENTS',
      field: 'orderId',
    });
  });

  it("keeps the model's answer through a replay, so that no second order is refunded", async () => {
    const before = hits('refund').length;
    const { eventId } = await run(async (ctx) => {
      const { data } = await ctx.callTool('chat', { messages: [{ role: 'user', content: 'Which order?' }] });
      await ctx.callTool('refund', { orderId: data.text });
      return { success: false, retryable: false };
    });
    await world.api.post('/v1/dead-letters/replay', { eventIds: [eventId] });
    await world.api.recordWhen(eventId, ({ replays, status }) => replays === 1 && status === 'dead');
    expect(hits('refund')).toHaveLength(before + 1);
  });

  it('lets a person settle an unknown outcome through any event that ran into it', async () => {
    on('refund', cut);
    await call('refund', { orderId: 'B' });
    const second = await call('refund', { orderId: 'B' });
    expect(second).toMatchObject({ status: 'manual', error: { code: 'OUTCOME_UNKNOWN' } });
    expect(await resolve(second.eventId, { outcome: 'happened' })).toMatchObject({ status: 'succeeded' });
    expect(refunds('B')).toHaveLength(1);
  });
});

it('guards the first call to a read that has since been declared a write', async () => {
  const { dir } = world.install;
  await call('mislabelled');
  const { tools } = JSON.parse(readFileSync(join(dir, 'tools.json'), 'utf8'));
  const mislabelled = (list) => list.find(({ toolId }) => toolId === 'mislabelled');
  mislabelled(tools).effect = 'write';
  writeProject({ 'tools.json': { tools } }, dir);
  await until('the reload', async () => mislabelled((await world.api.get('/v1/tools')).body.items).effect === 'write');
  await output(async (ctx) => {
    const { data } = await ctx.callTool('chat', { messages: [{ role: 'user', content: 'A title?' }] });
    await ctx.callTool('mislabelled', { title: data.text });
    if (ctx.attempt === 1) throw new Error('Again');
  });
  expect(hits('mislabelled')).toHaveLength(2);
});

it('does not send a write again after a crash in the middle of it', async () => {
  on('crashing', hang);
  const eventId = await world.send((ctx) => ctx.callTool('crashing'));
  await until('the write', () => hits('crashing').length);
  await world.install.killAll();
  await world.install.startAll();
  expect(await world.api.ended(eventId)).toMatchObject({ status: 'manual', error: { code: 'OUTCOME_UNKNOWN' } });
  expect(hits('crashing')).toHaveLength(1);
}, 120_000);
