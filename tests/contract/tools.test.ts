import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { freePort } from '#dev/infra';
import { Program, ROOT, until, writeProject } from '#dev/rig';
import { completion, http, model, read, scripted } from './test/scripted.js';

const FIXTURES = join(ROOT, 'libs/tools/src/test');
const SECRETS = { SHOP_TOKEN: 'shop-token-6f1c2a', MODEL_KEY: 'model-key-90b7d3' };
const mounted = writeProject({ token: 'mounted-first-41aa' });
const grpc = new Server();
const ORDER = { type: 'object', required: ['orderId'], properties: { orderId: { type: 'string' } } };

async function serveOrders() {
  const Order = new protobuf.Root()
    .loadSync(join(FIXTURES, 'orders.proto'), { keepCase: true })
    .lookupType('shop.Order');
  const encode = (order) => Buffer.from(Order.encode(order).finish());
  grpc.register(
    '/shop.Orders/Place',
    ({ request }, done) => done(null, request),
    encode,
    (bytes) => Order.decode(bytes),
    'unary',
  );
  const port = await new Promise((resolve) =>
    grpc.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_error, port) => resolve(port)),
  );
  return `127.0.0.1:${port}`;
}

const world = scripted('embedded', async () => ({
  tools: [
    http('shop', { auth: { type: 'bearer', tokenEnv: 'SHOP_TOKEN' } }),
    read('rotating', { auth: { type: 'bearer', tokenEnv: 'MOUNTED' } }),
    read('orders.find', { description: 'Finds an order.', inputSchema: ORDER }),
    http('orders.cancel', { inputSchema: ORDER, confirm: true }),
    read('hidden', { agents: ['other'] }),
    { toolId: 'sum', type: 'sql', dsnEnv: 'SHOP_DSN', statement: 'SELECT ?::bigint + 1 AS next' },
    { toolId: 'say', type: 'shell', command: ['printf', '%s', '${payload.text}'] },
    {
      toolId: 'place',
      type: 'grpc',
      address: await serveOrders(),
      proto: 'orders.proto',
      service: 'shop.Orders',
      method: 'Place',
      plaintext: true,
    },
    { toolId: 'notes', type: 'mcp', command: [process.execPath, join(FIXTURES, 'mcp-server.mjs'), 'stdio'] },
    model('openai', { apiKeyEnv: 'MODEL_KEY' }),
    model('anthropic', { provider: 'anthropic', apiKeyEnv: 'MODEL_KEY' }),
  ],
  env: { ...SECRETS, MOUNTED_FILE: join(mounted, 'token'), SHOP_DSN: process.env.TEST_DATABASE_URL },
  files: { 'orders.proto': readFileSync(join(FIXTURES, 'orders.proto'), 'utf8') },
  settings: { sessionTtlSec: 1 },
}));
const { run, output, on, hits } = world;
afterAll(() => {
  grpc.forceShutdown();
  rmSync(mounted, { recursive: true });
});

it.each([
  ['http', 'shop', { a: 1 }, { id: expect.any(Number) }],
  ['sql', 'sum', { n: 41 }, { rows: [{ next: 42 }] }],
  ['shell', 'say', { text: '$(id); 你好' }, { stdout: '$(id); 你好' }],
  ['grpc', 'place', { order_id: 7, kind: 'GIFT' }, { order_id: '7', kind: 'GIFT' }],
  ['mcp', 'notes.echo', { text: 'hi' }, { content: [{ text: 'hi' }] }],
])('calls a tool of type %s', async (_type, toolId, args, data) => {
  expect(
    await output((ctx, { toolId, args }) => ctx.callTool(toolId, args), { payload: { toolId, args } }),
  ).toMatchObject(data);
});

describe('a model that is given the tools', () => {
  const loop = async (ctx, { provider }) => {
    const tools = await ctx.toolDefinitions(provider);
    const messages = [{ role: 'user', content: 'Cancel my order' }];
    for (;;) {
      const { data } = await ctx.callTool(provider, { messages, tools });
      if (data.toolCalls.length === 0) return data.text;
      messages.push({ role: 'assistant', content: data.text, toolCalls: data.toolCalls });
      for (const { id, name, arguments: args } of data.toolCalls)
        messages.push({ role: 'tool', toolCallId: id, content: await ctx.callTool(name, args) });
    }
  };
  /** Makes a mistake, finds the order, cancels it and reports, with new ids each time as a model does. */
  const turnOf = ({ messages }, orderId) => {
    const [name, input] =
      [
        ['orders_find', {}],
        ['orders_find', { orderId }],
        ['orders_cancel', { orderId }],
      ][(messages.length - 1) / 2] ?? [];
    return { name, input, id: `call_${world.far.hits.length}`, text: JSON.stringify(messages.at(-1).content) };
  };

  it.each(['openai', 'anthropic'])('works through them to a confirmed write: %s', async (provider) => {
    on('openai', ({ body }) => {
      const { name, input, id, text } = turnOf(body, provider);
      return completion(name ? { tool_calls: [{ id, function: { name, arguments: JSON.stringify(input) } }] } : text);
    });
    world.far.on('/anthropic/messages', ({ body }) => {
      const { name, input, id, text } = turnOf(body, provider);
      const block = name ? { type: 'tool_use', id, name, input } : { type: 'text', text };
      return { body: { content: [block], stop_reason: 'end_turn', usage: { input_tokens: 10, output_tokens: 5 } } };
    });
    on('orders.cancel', () => ({ body: { receipt: 'R-77' } }));
    const eventId = await world.send(loop, { payload: { provider } });
    const { id } = await until('a confirmation', async () => (await world.api.list('/v1/confirmations'))[0]);
    await world.api.post(`/v1/confirmations/${id}/approve`);

    expect(await world.api.ended(eventId)).toMatchObject({
      status: 'succeeded',
      used: { tokens: 60 },
      runs: [{ output: expect.stringContaining('R-77') }],
    });
    expect(hits(provider)).toHaveLength(4);
    expect(hits(provider)[1].text).toMatch(/INVALID_ARGUMENTS.*orderId/);
    expect(hits(provider)[0].body.tools.map((tool) => (tool.function ?? tool).name)).toEqual(
      'shop rotating orders_find orders_cancel sum say place notes_echo notes_act'.split(' '),
    );
    for (const toolId of ['orders.find', 'orders.cancel'])
      expect(hits(toolId).filter(({ body }) => body.orderId === provider)).toHaveLength(1);
  });

  it('is understood also where the definitions were kept from an earlier execution', async () => {
    const found = await output(async (ctx) => {
      const [tool] = await ctx.step('tools', () => ctx.toolDefinitions('anthropic', ['orders.find']));
      await ctx.sleep(1);
      return ctx.callTool(tool.name, { orderId: 'kept' });
    });
    expect(found).toEqual({ id: expect.any(Number) });
  });
});

it('forgets a session after its TTL', async () => {
  const conversation = { correlationId: 'brief' };
  await output((ctx) => ctx.session.set('name', 'Ann'), conversation);
  await until('it to end', () => output(async (ctx) => (await ctx.session.get('name')) === undefined, conversation));
});

describe('secrets', () => {
  const echo = (status) => (hit) => ({ status, body: { said: hit.headers.authorization } });

  it('stay out of replies, records, logs and the catalogue, although the far side echoes them', async () => {
    const records = [];
    for (const status of [200, 400, 500]) {
      on('shop', echo(status));
      on('openai', echo(status));
      records.push(
        await run(async (ctx) => {
          const results = [
            await ctx.callTool('openai', { messages: [{ role: 'user', content: 'Hi' }] }),
            await ctx.callTool('shop'),
          ];
          ctx.log.warn('Results', { results });
          return results;
        }),
      );
    }
    for (const record of records) expect(JSON.stringify(record)).toContain('[REDACTED]');
    const shown = JSON.stringify(records) + (await world.api.get('/v1/tools')).text + world.install.logs;
    for (const secret of Object.values(SECRETS)) {
      expect(JSON.stringify(world.far.hits)).toContain(secret);
      expect(shown).not.toContain(secret);
    }
  });

  it('rotate without a restart', async () => {
    on('rotating', echo(200));
    writeFileSync(join(mounted, 'token'), 'mounted-second-52bb');
    await until('the new token', async () => {
      expect(await output((ctx) => ctx.callTool('rotating'))).toEqual({ said: 'Bearer [REDACTED]' });
      return hits('rotating').at(-1).headers.authorization === 'Bearer mounted-second-52bb';
    });
  });

  it("are not in an executor's process.env", async () => {
    const names = await output(() => Object.keys(process.env));
    expect(names).toContain('PATH');
    expect(names.filter((name) => /^(SHOP_|MODEL_KEY|MOUNTED|REACH_\w+_KEY)/.test(name))).toEqual([]);
  });

  it('are not in it either where a service is its own host', async () => {
    on('shop', undefined);
    const dir = writeProject({
      'tools.json': { tools: [http('shop', { auth: { type: 'bearer', tokenEnv: 'SHOP_TOKEN' } })] },
      'routes.json': { routes: [{ routeId: 'all', matchWhen: { eventType: 'RUN' }, targets: [{ agent: 'own' }] }] },
      'service.mjs': `
        import { ReachClient } from '${pathToFileURL(join(ROOT, 'dist/libs/sdk/src/index.js'))}';
        const handle = async () => ({ success: (await ReachClient.callTool('shop')).success, output: Object.keys(process.env) });
        const client = new ReachClient({ port: ${await freePort()} }).registerExecutor({ name: 'own', handle });
        await client.start();
        const headers = { authorization: 'Bearer ' + client.apiKey };
        const body = JSON.stringify({ eventType: 'RUN', source: 'test' });
        const answer = await fetch(client.url + '/v1/events?wait=60000', { method: 'POST', headers, body });
        console.log('RECORD', await answer.text(), 'END');
        setInterval(() => process.env.LATE_TOKEN ?? console.log('HIDDEN'), 50);`,
    });
    const service = new Program(['service.mjs'], {
      cwd: dir,
      env: { FAR: world.far.url, SHOP_TOKEN: 'own-token-c3d4', LATE_TOKEN: 'late-token-e5f6' },
    });
    try {
      const { status, runs } = JSON.parse((await service.printed(/RECORD (.*) END/, 110_000))[1]);
      expect([status, runs[0].output.includes('PATH'), runs[0].output.includes('SHOP_TOKEN')]).toEqual([
        'succeeded',
        true,
        false,
      ]);
      expect(runs[0].output).toContain('LATE_TOKEN');
      writeProject(
        { 'tools.json': { tools: [http('shop', { auth: { type: 'bearer', tokenEnv: 'LATE_TOKEN' } })] } },
        dir,
      );
      await service.printed(/HIDDEN/);
      expect(hits('shop').at(-1).headers.authorization).toBe('Bearer own-token-c3d4');
    } finally {
      await service.kill();
      rmSync(dir, { recursive: true });
    }
  }, 120_000);
});
