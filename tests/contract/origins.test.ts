import { until, type Api } from '#dev/rig';
import { linesOf } from '#json';
import { withKey } from '../control/fixture.js';
import { gist, listen } from '../streams/support.js';
import { completion, http, model, scripted } from './test/scripted.js';

const world = scripted('embedded', () => ({
  tools: [http('cancel', { confirm: true }), model('chat')],
  routes: {
    PLATFORM: { matchWhen: { eventType: 'CONFIRMATION_REQUESTED' }, targets: [{ agent: 'listener' }] },
    SPANNING: { deduplicate: { scope: 'route' } },
  },
  files: {
    'executors/listener.mjs': `export default { name: 'listener',
      handle: async (_event, ctx) => ({ success: true, output: await ctx.session.get('name') }) };`,
  },
}));
const { send, run, output } = world;

/** A key for the source `shop` alone. */
let shop: Api;
beforeAll(async () => {
  const scopes = ['publish', 'read', 'operate', 'confirm', 'configure'];
  shop = await withKey(world.api, 'shop', scopes, { sources: ['shop'] });
});

const SOURCES = ['bank', 'shop'];
const idsOf = (items) => items.map(({ eventId }) => eventId);
async function fromBoth(sender, script, event = {}) {
  const results = [];
  for (const source of SOURCES) results.push(await sender(script, { source, ...event }));
  return results;
}

describe('a session', () => {
  const set = (ctx) => ctx.session.set('name', 'Ann');
  const get = async (ctx) => (await ctx.session.get('name')) ?? 'nobody';

  const outputVia = (api: Api) => async (script, event) => {
    const eventId = await api.send({
      eventType: 'RUN',
      ...event,
      payload: { ...event.payload, script: String(script) },
    });
    return (await world.api.ended(eventId)).runs[0].output;
  };

  it.each(['orderKey', 'correlationId'])('spans sources by %s, but is closed to a key with sources', async (field) => {
    await output(set, { source: 'bank', [field]: field });
    const event = { source: 'shop', [field]: field };
    expect(await outputVia(shop)(get, event)).toBe('nobody');
    await outputVia(shop)((ctx) => ctx.session.set('name', 'Bea'), event);
    expect([await output(get, event), await outputVia(shop)(get, event)]).toEqual(['Ann', 'Bea']);
  });

  it('is shared by keys with the same sources, across those sources', async () => {
    const via = async (...sources) => outputVia(await withKey(world.api, sources.join('-'), ['publish'], { sources }));
    await (
      await via('web', 'app')
    )(set, { source: 'web', orderKey: 'both' });
    const event = { source: 'app', orderKey: 'both' };
    const [same, narrower] = [await via('app', 'web'), await via('app')];
    expect([await same(get, event), await narrower(get, event)]).toEqual(['Ann', 'nobody']);
  });

  it("goes with emitted, spawned and the platform's events, whatever source they claim", async () => {
    await output((ctx) => ctx.session.set('name', 'Bea'), { source: 'bank', correlationId: 'family' });
    const parent = async (ctx, { get }) => {
      await ctx.session.set('name', 'Ann');
      await ctx.emit({ eventType: 'RUN', source: 'bank', payload: { script: get } });
      await ctx.callTool('cancel', {}, { detach: true });
      return (await ctx.spawn('other', { script: get })).output;
    };
    await outputVia(shop)(parent, { source: 'shop', correlationId: 'family', payload: { get: String(get) } });
    const family = await until('all four', async () => {
      const records = await shop.list('/v1/events?correlationId=family&status=succeeded');
      return records.length === 4 && records;
    });
    expect(family.map(({ runs }) => runs[0].output)).toEqual(Array(4).fill('Ann'));
  });
});

describe('a key with sources', () => {
  it("reads and cancels its own events, and not another source's", async () => {
    const [theirs, ours] = await fromBoth(send, (ctx) => ctx.sleep(600_000), { correlationId: 'asleep' });
    for (const id of [theirs, ours]) await world.api.recordWhen(id, ({ status }) => status === 'waiting');
    expect(idsOf(await shop.list('/v1/events?correlationId=asleep'))).toEqual([ours]);
    const tryAll = async (id) => [
      (await shop.get(`/v1/events/${id}`)).status,
      (await shop.post(`/v1/events/${id}/resolve`, { outcome: 'resend' })).status,
      (await shop.post(`/v1/events/${id}/cancel`)).status,
    ];
    expect([await tryAll(theirs), await tryAll(ours)]).toEqual([Array(3).fill(404), Array(3).fill(200)]);
    expect((await world.api.record(theirs)).status).toBe('waiting');
  });

  it('is refused whatever concerns the whole install', async () => {
    const paths = 'memory/entries memory/bundles claims verdicts negotiations directory stats web/documents';
    for (const path of paths.split(' ')) {
      expect((await shop.get(`/v1/${path}`)).body).toMatchObject({
        status: 403,
        detail: expect.stringContaining('has no sources'),
      });
      expect((await world.api.get(`/v1/${path}`)).status).toBe(200);
    }
    expect((await shop.post('/v1/web/sources/any/pause')).status).toBe(403);
  });

  it('pauses only what another of its limits names', async () => {
    const owner = await withKey(world.api, 'owner', ['operate'], { sources: ['shop'], agents: ['listener'] });
    const tries = [
      shop.post('/v1/agents/listener/pause'),
      owner.post('/v1/tools/cancel/pause'),
      owner.post('/v1/agents/listener/resume'),
    ];
    expect((await Promise.all(tries)).map(({ status }) => status)).toEqual([403, 403, 200]);
  });

  it('lists, replays and discards only its own dead letters', async () => {
    const [theirs, ours] = idsOf(await fromBoth(run, () => ({ success: false, retryable: false })));
    expect(idsOf(await shop.list('/v1/dead-letters'))).toEqual([ours]);
    expect((await shop.get('/v1/dead-letters/causes')).body.items).toMatchObject([{ count: 1 }]);
    expect((await shop.post('/v1/dead-letters/replay', { eventIds: [theirs] })).body.total).toBe(0);
    const own = (await shop.post('/v1/dead-letters/discard', { filter: {} })).body;
    expect(own).toMatchObject({ total: 1, status: 'done' });
    expect(idsOf(await world.api.list('/v1/dead-letters'))).toEqual([theirs]);

    const { replayId } = (await world.api.post('/v1/dead-letters/discard', { filter: {} })).body;
    expect((await shop.get(`/v1/replays/${own.replayId}`)).status).toBe(200);
    expect((await shop.post(`/v1/replays/${replayId}/cancel`)).status).toBe(404);
  });

  it('sees and decides only the confirmations of its own events', async () => {
    const propose = (ctx) => ctx.callTool('cancel', {}, { detach: true });
    const [theirs, ours] = (await fromBoth(output, propose, { correlationId: 'asked' })).map((d) => d.confirmationId);
    expect((await shop.get(`/v1/confirmations/${theirs}`)).status).toBe(404);
    for (const verb of ['approve', 'token'])
      expect((await shop.post(`/v1/confirmations/${theirs}/${verb}`)).status).toBe(404);
    expect((await shop.post(`/v1/confirmations/${ours}/reject`)).status).toBe(200);
    const listed = (api) => api.list('/v1/confirmations?correlationId=asked&status=any');
    expect(await listed(shop)).toMatchObject([{ id: ours }]);
    expect(await listed(world.api)).toMatchObject([{ status: 'pending' }, { status: 'rejected' }]);
  });

  it('follows and tails only its own, and so do the tokens that it makes', async () => {
    const event = { correlationId: 'spoken' };
    const { token } = (await shop.post('/v1/stream/tokens', { ...event, agents: ['scripted'] })).body;
    const streams = [await listen(shop, event), await listen(shop, { access_token: token })];
    const tail = await fetch(`${shop.url}/v1/tail?correlationId=spoken`, {
      headers: { authorization: `Bearer ${shop.key}` },
    });
    const lines = linesOf(tail.body!)[Symbol.asyncIterator]();
    async function nextTailed() {
      for (;;) {
        const { value } = await lines.next();
        if (/^data: .*"type":"(ready|record)"/.test(value)) return JSON.parse(value.slice(6));
      }
    }
    await nextTailed();
    const chunk = { choices: [{ delta: completion('Hello').body.choices[0].message, finish_reason: 'stop' }] };
    const headers = { 'content-type': 'text/event-stream' };
    world.on('chat', () => ({ headers, body: `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n` }));
    const speak = async (ctx) => {
      ctx.stream('said');
      await ctx.callTool('chat', { messages: [{ role: 'user', content: 'Hi' }] });
    };
    const [, ours] = idsOf(await fromBoth(run, speak, event));
    for (const { frames, close } of streams) {
      await until('our frames', () => ['result', 'token'].every((type) => frames.some((f) => f.type === type)));
      expect(gist(frames)).toEqual(['said', 'succeeded']);
      expect(new Set(idsOf(frames).filter(Boolean))).toEqual(new Set([ours]));
      close();
    }
    expect((await nextTailed()).record.eventId).toBe(ours);
    await lines.return!(undefined);
  });

  it("gets no other source's answer by a shared bizKey, and tries routes on none of its events", async () => {
    const event = { eventType: 'SPANNING', bizKey: 'shared' };
    await output(() => 'secret', { ...event, source: 'bank' });
    const { body } = await shop.post('/v1/events?wait=30000', { ...event, source: 'shop' });
    expect(body).toMatchObject({ status: 'duplicate', runs: [] });

    const { routes } = (await shop.get('/v1/config/routes')).body;
    const examined = async (api) => (await api.post('/v1/config/dry-run', { routes })).body.examined;
    expect(await examined(shop)).toBeLessThan((await examined(world.api)) - 5);
  });
});
