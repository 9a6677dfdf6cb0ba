import { Api, Downstream, Install, until } from '#dev/rig';
import { ReachClient, type AgentExecutor } from '#sdk';
import { deferred } from '#support';
import { executorOf, remoteProject, startBalancer } from './support.js';

const AGENTS = {
  plain: {},
  absent: {},
  silent: {},
  repeated: {},
  sleeper: {},
  sloppy: {},
  keyed: {},
  limited: { budget: { maxToolCalls: 1 } },
  slow: { timeoutMs: 200, retry: { maxAttempts: 1 } },
  client: {},
  child: {},
  lossy: {},
  stopped: {},
};

let shop: Downstream;
let install: Install;
let api: Api;
const clients: ReachClient[] = [];

async function startClient(executors: AgentExecutor[], options = {}) {
  const client = new ReachClient({ url: api.url, apiKey: api.key, drainMs: 0, ...options });
  clients.push(client);
  for (const executor of executors) client.registerExecutor(executor);
  await client.start();
  return client;
}

const statusOf = async (agent: string) =>
  (await api.get('/v1/agents')).body.items.find(({ name }: { name: string }) => name === agent).status;

beforeAll(async () => {
  shop = await Downstream.start();
  install = await Install.start({ mode: 'embedded', project: remoteProject(AGENTS, shop, 3000) });
  api = install.api;
});
afterEach(() => Promise.all(clients.splice(0).map((client) => client.stop())));
afterAll(async () => {
  await install.close();
  shop.close();
});

describe('an executor that speaks HTTP', () => {
  it('gets a task, calls a tool and reports, with every digit intact', async () => {
    const { poll, post } = executorOf(api, 'plain');
    const sent = await api.post(
      '/v1/events',
      '{"eventType":"plain","source":"test","payload":{"n":12345678901234567891}}',
    );
    const leased = await until('a task', () => poll().then((answer) => answer.body.tasks.length > 0 && answer));
    const [task] = leased.body.tasks;
    expect(leased.text).toContain('"payload":{"n":12345678901234567891}');
    expect(task).toMatchObject({ attempt: 1, leaseMs: 3000, previous: {}, event: { eventId: sent.body.eventId } });

    const call =
      '{"seq":1,"op":"call","toolId":"write","key":null,"args":{\n\t"n": 98765432109876543219, "s":"\\ud800\\n"}}';
    expect((await post(task, 'ask', call)).body.value).toMatchObject({
      success: true,
      data: { id: expect.any(Number) },
    });
    expect(shop.hits.at(-1)!.text).toBe('{"n":98765432109876543219,"s":"\\ud800\\n"}');
    expect((await post(task, 'report', '{"success":true,"output":[\n\t0.10000000000000000001]}')).status).toBe(200);
    expect(await api.ended(sent.body.eventId)).toMatchObject({ status: 'succeeded' });
    expect((await api.get(`/v1/events/${sent.body.eventId}`)).text).toContain('"output":[0.10000000000000000001]');
  });

  it('finds its work held while it is absent, and is absent again once it stops polling', async () => {
    const { next, post } = executorOf(api, 'absent');
    const isHeld = (eventId: string) => api.recordWhen(eventId, ({ waitingOn }) => waitingOn?.reason === 'agent');
    const eventId = await api.send({ eventType: 'absent' });
    await isHeld(eventId);
    await post(await next(), 'report', { success: true });
    expect(await api.ended(eventId)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });

    await until('it to be held again', async () => {
      if ((await statusOf('absent')) !== 'absent') return false;
      const probe = await api.send({ eventType: 'absent' });
      return (await api.recordWhen(probe, ({ status }) => status !== 'accepted')).waitingOn;
    });
    expect((await next()).event.eventType).toBe('absent');
  });

  it('loses a run, but no attempt, when its heartbeats stop, and the write is not repeated', async () => {
    const { next, post } = executorOf(api, 'silent');
    const call = { seq: 1, op: 'call', toolId: 'write', args: { from: 'silent' } };
    const eventId = await api.send({ eventType: 'silent' });
    const first = await next();
    const written = (await post(first, 'ask', call)).body.value.data;

    const second = await next();
    expect(second).toMatchObject({ attempt: 1, event: { eventId } });
    expect(await post(first, 'report', { success: false })).toMatchObject({
      status: 410,
      body: { code: 'LEASE_ENDED', reason: { code: 'LEASE_LOST' } },
    });
    expect((await post(second, 'ask', call)).body.value.data).toEqual(written);
    // Four held heartbeats outlast the lease.
    for (let beat = 0; beat < 4; beat++) expect((await post(second, 'heartbeat', { waitMs: 3000 })).status).toBe(200);
    await post(second, 'report', { success: true });
    expect(await api.ended(eventId)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });
    expect(shop.hits.filter(({ body }) => body?.from === 'silent')).toHaveLength(1);
  });

  it('may send any request twice', async () => {
    const { poll, post } = executorOf(api, 'repeated');
    await api.sendAll([{ eventType: 'repeated' }, { eventType: 'repeated' }]);
    const [task] = await until('a task', async () => {
      const { tasks } = (await poll({ requestId: 'once' })).body;
      return tasks.length > 0 && tasks;
    });
    expect((await poll({ requestId: 'once' })).body.tasks).toEqual([task]);

    const call = { seq: 1, op: 'call', toolId: 'write', args: { from: 'repeated' } };
    const answers = await Promise.all([post(task, 'ask', call), post(task, 'ask', call)]);
    expect([answers[1].body, (await post(task, 'ask', call)).body]).toEqual([answers[0].body, answers[0].body]);
    expect(await post(task, 'ask', { ...call, args: {} })).toMatchObject({
      status: 409,
      body: { code: 'SEQ_CONFLICT' },
    });
    expect(shop.hits.filter(({ body }) => body?.from === 'repeated')).toHaveLength(1);
    for (let copy = 0; copy < 2; copy++) expect((await post(task, 'report', { success: true })).status).toBe(200);
    expect(await api.ended(task.event.eventId)).toMatchObject({ runs: [{ attempts: 1 }] });
  });

  it('is suspended by a wait, and finds its steps and the answer on its return', async () => {
    const { next, post } = executorOf(api, 'sleeper');
    const eventId = await api.send({ eventType: 'sleeper' });
    const first = await next();
    const key = (await post(first, 'ask', { seq: 1, op: 'step', name: 'pick' })).body.run;
    await post(first, 'ask', { seq: 2, op: 'step-done', key, value: { picked: 7 } });
    expect((await post(first, 'ask', { seq: 3, op: 'sleep', ms: 10 })).body.reason.code).toBe('SUSPENDED');

    const second = await next();
    expect((await post(second, 'ask', { seq: 1, op: 'step', name: 'pick' })).body).toEqual({ value: { picked: 7 } });
    expect((await post(second, 'ask', { seq: 2, op: 'sleep', ms: 10 })).status).toBe(200);
    await post(second, 'release');
    await post(await next(), 'report', { success: true });
    expect(await api.ended(eventId)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });
  });

  it('is told what is wrong with a request, and keeps its lease', async () => {
    const { base, next, poll, post } = executorOf(api, 'sloppy');
    const eventId = await api.send({ eventType: 'sloppy' });
    const task = await next();
    const refusals = await Promise.all([
      post(task, 'ask', '{"seq":'),
      post(task, 'ask', { seq: 1, op: 'constructor' }),
      post(task, 'ask', { op: 'iterate' }),
      post(task, 'ask', { seq: 1, op: 'call', toolId: 7 }),
      post(task, 'ask', { seq: 1, op: 'call', toolId: 'write', agrs: {} }),
      post(task, 'ask', { seq: 1, op: 'call', toolId: 'write', scope: '1' }),
      post(task, 'ask', { seq: 1, op: 'stream', chunk: 'x'.repeat(3 * 2 ** 20) }),
      post(task, 'report', { success: false, error: { code: 'X', message: 'x', stage: {} } }),
      post({ lease: task.lease.replace(/\.\d+~/, '.999~') }, 'heartbeat'),
      executorOf(api, 'plain').post(task, 'heartbeat'),
      poll({ tools: ['nothing'] }),
      executorOf(api, 'slopy').poll(),
      api.post(`${base}/batch`, {}),
    ]);
    expect(refusals.map(({ status, body }) => `${status} ${body.field ?? body.code}`)).toEqual([
      '400 INVALID_JSON',
      '400 op',
      '400 seq',
      '400 toolId',
      '400 agrs',
      '400 scope',
      '413 TOO_LARGE',
      '400 error.stage',
      '404 NOT_FOUND',
      '410 LEASE_ENDED',
      '400 tools',
      '404 AGENT_NOT_REMOTE',
      '400 body',
    ]);
    expect((await post(task, 'ask', { seq: 1, op: 'idle', heard: 0 })).body).toEqual({});
    await post(task, 'report', {
      success: false,
      retryable: false,
      error: { code: 'NO', message: 'No.', manual: true },
    });
    const { status, error } = await api.ended(eventId);
    expect([status, error]).toEqual(['dead', { code: 'NO', message: 'No.', retryable: false }]);
  });

  it("runs only as its key's agents, and stops polling when the key is revoked", async () => {
    const { key } = (await api.post('/v1/keys', { name: 'one', scopes: ['execute'], agents: ['keyed'] })).body;
    const [own, other] = ['keyed', 'plain'].map((agent) => executorOf(new Api(api.url, key), agent));
    const refused = await Promise.all([other!.poll(), other!.post({ lease: 'any' }, 'heartbeat')]);
    expect(refused.map(({ status }) => status)).toEqual([403, 403]);

    const polling = own!.poll({ waitMs: 25_000 });
    await until('the poll to arrive', async () => (await statusOf('keyed')) === 'up');
    await api.request('DELETE', '/v1/keys/one');
    const eventId = await api.send({ eventType: 'keyed' });
    expect((await polling).body).toEqual({ tasks: [] });
    expect((await executorOf(api, 'keyed').next()).event.eventId).toBe(eventId);
  });

  it("is bound by its agent's grant, its budget and its timeout", async () => {
    const { next, post } = executorOf(api, 'limited');
    await api.send({ eventType: 'limited' });
    const task = await next();
    const codeOf = async (seq: number, toolId: string) =>
      (await post(task, 'ask', { seq, op: 'call', toolId })).body.value.error?.code;
    expect([await codeOf(1, 'private'), await codeOf(2, 'read')]).toEqual(['TOOL_FORBIDDEN', 'BUDGET_EXCEEDED']);
    await post(task, 'report', { success: true });

    const slow = executorOf(api, 'slow');
    const eventId = await api.send({ eventType: 'slow' });
    const late = await slow.next();
    const ended = await until(
      'the timeout',
      async () => (await slow.post(late, 'heartbeat', { waitMs: 1000 })).body.reason,
    );
    expect(await api.ended(eventId)).toMatchObject({
      status: 'dead',
      error: { code: ended.code, budget: 'timeoutMs' },
    });
  });
});

describe('ReachClient with a URL', () => {
  it('offers all of ctx, with calls and waits side by side', async () => {
    let steps = 0;
    await startClient([
      {
        name: 'client',
        async handle({ payload }, ctx) {
          const step = await ctx.step('once', async () => [++steps, (await ctx.callTool('read')).success]);
          await ctx.session.set('n', payload.n);
          const [write, child, winner] = await Promise.all([
            ReachClient.callTool('write', { from: 'client', text: 'a\u2028b' }),
            ctx.spawn('child', { n: payload.n }),
            Promise.race([ctx.sleep(600_000).then(() => 'long'), ctx.sleep(1).then(() => 'short')]),
          ]);
          const isExact = (await ctx.session.get('n')) === 12345678901234567891n;
          return { success: true, output: { step, written: write.success, child: child.output, winner, isExact } };
        },
      },
      { name: 'child', handle: async ({ payload }) => ({ success: true, output: `${payload.n}\u2028` }) },
    ]);
    const event = '{"eventType":"client","source":"test","correlationId":"c","payload":{"n":12345678901234567891}}';
    const { runs } = await api.ended((await api.post('/v1/events', event)).body.eventId);
    expect(runs).toMatchObject([
      {
        attempts: 1,
        output: { step: [1, true], written: true, child: '12345678901234567891\u2028', winner: 'short', isExact: true },
      },
    ]);
    expect(shop.hits.filter(({ body }) => body?.from === 'client')).toHaveLength(1);
  });

  it('does each thing once although answers are lost', async () => {
    let answers = 0;
    const balancer = await startBalancer(
      () => [api.url],
      (path, answer) => (path.endsWith('/batch') || answer.includes('"lease"')) && [0, 2, 4, 6].includes(answers++),
    );
    const handled: string[] = [];
    const handle: AgentExecutor['handle'] = async ({ eventId }, ctx) => {
      handled.push(eventId);
      return ctx.callTool('write', { from: 'lossy' });
    };
    const client = await startClient([{ name: 'lossy', handle }], { url: balancer.url });
    const ids = await api.sendAll(Array(20).fill({ eventType: 'lossy' }));
    for (const id of ids) expect(await api.ended(id)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });
    expect(handled.sort()).toEqual(ids.sort());
    expect(shop.hits.filter(({ body }) => body?.from === 'lossy')).toHaveLength(20);
    await client.stop();
    balancer.close();
  });

  it('hears of a cancel, fails an output that is too large, and gives back what is unfinished when it stops', async () => {
    const reasons: string[] = [];
    const started = { cancel: deferred(), stop: deferred() };
    const client = await startClient([
      {
        name: 'stopped',
        handle: async ({ bizKey }, { signal }) => {
          if (bizKey === 'large') return { success: true, output: 'x'.repeat(4 * 2 ** 20) };
          started[bizKey as 'cancel' | 'stop'].resolve();
          return new Promise(() => signal.addEventListener('abort', () => reasons.push(signal.reason.code)));
        },
      },
    ]);
    const [cancelled, large, unfinished] = await api.sendAll(
      ['cancel', 'large', 'stop'].map((bizKey) => ({ eventType: 'stopped', bizKey })),
    );
    await Promise.all([started.cancel.promise, started.stop.promise]);
    await api.post(`/v1/events/${cancelled}/cancel`);
    await until('the abort', () => reasons.length > 0);
    expect(await api.ended(large!)).toMatchObject({ status: 'dead', error: { code: 'TOO_LARGE' } });
    await client.stop();
    expect(reasons).toEqual(['CANCELLED', 'ABORTED']);
    expect(await executorOf(api, 'stopped').next()).toMatchObject({ attempt: 1, event: { eventId: unfinished } });
  });

  it('says at the start what is wrong', async () => {
    const handle = async () => ({ success: true });
    await expect(startClient([{ name: 'plain', handle }], { apiKey: 'wrong' })).rejects.toThrow(/key is not known/);
    await expect(startClient([{ name: 'unheard-of', handle }])).rejects.toThrow(/"remote": true/);
    await expect(startClient([{ name: 'plain', handle }], { url: undefined })).rejects.toThrow(/url must be/);
  });
});
