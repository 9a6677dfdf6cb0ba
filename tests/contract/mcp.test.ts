import { join } from 'node:path';
import { Api, ROOT, until } from '#dev/rig';
import { connect, EVENT_ID, KEY } from './test/mcp-client.js';
import { hang, http, inTurn, read, scripted } from './test/scripted.js';

const TITLE = { type: 'object', required: ['title'], properties: { title: { type: 'string' } } };
const world = scripted('embedded', (far) => {
  far.on('/silent', hang);
  return {
    tools: [
      http('desk.ticket', { description: 'Opens a ticket.', inputSchema: TITLE }),
      http('desk.blind'),
      http('desk.cancel', { confirm: true }),
      read('desk.find', { query: { from: '${event.source}' } }),
      read('desk.rare', { rateLimitPerSec: 0.001 }),
      read('desk.internal', { agents: ['scripted'] }),
      read('desk.unset', { headers: { 'x-key': '${env.NOT_SET}' } }),
      read('payroll'),
      {
        toolId: 'notes',
        type: 'mcp',
        command: [process.execPath, join(ROOT, 'libs/tools/src/test/mcp-server.mjs'), 'stdio'],
      },
      { toolId: 'silent', type: 'mcp', endpoint: '${env.FAR}/silent', discoveryTimeoutMs: 3_600_000 },
    ],
    routes: { EVENT_NEEDS_ATTENTION: { targets: [] } },
  };
});
const { on, hits } = world;

const keys = {};
beforeAll(async () => {
  for (const [name, rights] of Object.entries({
    desk: { scopes: ['tools'], tools: ['desk.*', 'notes.echo'] },
    rival: { scopes: ['tools'], tools: ['desk.ticket'] },
    reader: { scopes: ['read'] },
  }))
    keys[name] = (await world.api.post('/v1/keys', { name, ...rights })).body.key;
});
const open = (name = 'desk', mode?) => connect(world.api.url, keys[name], mode);
const errorOf = (result) => result.isError && result.structuredContent.error;
const recordOf = (result) => world.api.record(result._meta[EVENT_ID]);

it.each(['auto', 'legacy'])("lists a key's tools, calls one and leaves a record: %s negotiation", async (mode) => {
  const client = await open('desk', mode);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual([
    ...['ticket', 'blind', 'cancel', 'find', 'rare', 'unset'].map((name) => `desk.${name}`),
    'notes.echo',
    'reach_confirmation',
  ]);
  expect(tools[0]).toMatchObject({
    description: 'Opens a ticket.',
    inputSchema: TITLE,
    annotations: { readOnlyHint: false },
  });
  expect(tools[5].description).toMatch(/^Unavailable.*NOT_SET/);

  const result = await client.callTool({ name: 'desk.ticket', arguments: { title: mode } });
  expect(result.structuredContent).toEqual({ id: expect.any(Number) });
  expect(hits('desk.ticket').filter(({ body }) => body.title === mode)).toHaveLength(1);
  expect(await recordOf(result)).toMatchObject({
    status: 'succeeded',
    eventType: 'TOOL_CALL',
    payload: { toolId: 'desk.ticket', arguments: { title: mode } },
    runs: [{ agent: 'mcp.desk', output: result.structuredContent }],
    timeline: [{ kind: 'accept' }, { kind: 'tool', name: 'desk.ticket', status: 'succeeded' }],
  });
  expect((await client.callTool({ name: 'notes.echo', arguments: { text: 'hi' } })).content).toEqual([
    { type: 'text', text: 'hi' },
  ]);
});

it('needs a key with the tools scope, and keeps no sessions', async () => {
  const statusFor = async (key, method = 'POST') => (await new Api(world.api.url, key).request(method, '/mcp')).status;
  expect([await statusFor('unknown'), await statusFor(keys.reader), await statusFor(keys.desk, 'GET')]).toEqual([
    401, 403, 405,
  ]);
  expect((await new Api(world.api.url, keys.desk).post('/mcp', '{')).body).toMatchObject({ code: 'INVALID_JSON' });
});

it("refuses, on record and with nothing sent, what the key's list or the tool's guards forbid", async () => {
  const client = await open();
  const before = world.far.hits.length;
  for (const [name, error] of [
    ['payroll', { code: 'TOOL_FORBIDDEN' }],
    ['notes.act', { code: 'TOOL_FORBIDDEN' }],
    ['desk.internal', { code: 'TOOL_FORBIDDEN' }],
    ['desk.nothing', { code: 'TOOL_NOT_REGISTERED' }],
    ['desk.ticket', { code: 'INVALID_ARGUMENTS', field: 'title' }],
  ]) {
    const result = await client.callTool({ name });
    expect(errorOf(result)).toMatchObject(error);
    expect(await recordOf(result)).toMatchObject({ status: 'dropped', error });
  }
  for (const asked of [{ arguments: { text: 'x'.repeat(2 ** 20) } }, { _meta: { [KEY]: 7 } }])
    expect(errorOf(await client.callTool({ name: 'desk.find', ...asked }))).toMatchObject({
      code: 'INVALID_ARGUMENTS',
    });
  expect(world.far.hits).toHaveLength(before);
});

it("shares the agents' limits and pauses", async () => {
  const client = await open();
  await world.output((ctx) => ctx.callTool('desk.rare'));
  expect(errorOf(await client.callTool({ name: 'desk.rare' }))).toMatchObject({
    code: 'RATE_LIMITED',
    retryable: true,
  });
  await world.api.post('/v1/tools/desk.find/pause');
  await until('the pause', async () => errorOf(await client.callTool({ name: 'desk.find' }))?.code === 'TOOL_PAUSED');
  await world.api.post('/v1/tools/desk.find/resume');
  await until('the resume', async () => !(await client.callTool({ name: 'desk.find' })).isError);
  expect(hits('desk.find').at(-1).query.get('from')).toBe('mcp.desk');
});

it('keeps the digits of a 64-bit id, both ways', async () => {
  const id = '{"id":9007199254740993}';
  on('desk.find', ({ text }) => ({ body: text }));
  const { text } = await new Api(world.api.url, keys.desk).post(
    '/mcp',
    `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"desk.find","arguments":${id}}}`,
    { accept: 'application/json, text/event-stream' },
  );
  expect(text).toContain(JSON.stringify(id));
  expect(text).not.toContain('structuredContent');
});

it('repeats no write under an idempotency key, which is each API key’s own', async () => {
  const [client, rival] = await Promise.all([open(), open('rival')]);
  const call = { name: 'desk.ticket', arguments: { title: 'keyed' }, _meta: { [KEY]: 'one' } };
  on('desk.ticket', inTurn({ status: 429 }, { body: { id: 1 } }, { body: { id: 2 } }));
  const failed = await client.callTool(call);
  expect(errorOf(failed)).toMatchObject({ code: 'RATE_LIMITED' });
  const results = [await client.callTool(call), await client.callTool(call), await rival.callTool(call)];
  expect(results.map(({ structuredContent }) => structuredContent.id)).toEqual([1, 1, 2]);
  expect(await recordOf(results[1])).toMatchObject({ status: 'duplicate', duplicateOf: failed._meta[EVENT_ID] });
});

it('does not send a write of unknown outcome again, and tells a person', async () => {
  const client = await open();
  on('desk.blind', () => ({ status: 500 }));
  const call = { name: 'desk.blind', _meta: { [KEY]: 'blind' } };
  const results = [await client.callTool(call), await client.callTool(call)];
  expect(results.map(errorOf)).toMatchObject(Array(2).fill({ code: 'OUTCOME_UNKNOWN', retryable: false }));
  expect(hits('desk.blind')).toHaveLength(1);
  await until('the page', async () =>
    (await world.api.list('/v1/events?eventType=EVENT_NEEDS_ATTENTION')).some(
      ({ payload }) => payload.eventId === results[0]._meta[EVENT_ID],
    ),
  );
});

it('sends a refused write again under its key, and lets an operator settle an unknown one', async () => {
  const client = await open();
  on('desk.blind', inTurn({ status: 400 }, { status: 500 }));
  const call = { name: 'desk.blind', _meta: { [KEY]: 'settled' } };
  expect(errorOf(await client.callTool(call))).toMatchObject({ status: 400 });
  const unknown = await client.callTool(call);
  expect(errorOf(unknown)).toMatchObject({ code: 'OUTCOME_UNKNOWN' });
  const word = { outcome: 'happened', result: { id: 7 } };
  expect((await world.api.post(`/v1/events/${unknown._meta[EVENT_ID]}/resolve`, word)).body).toEqual({
    writes: 1,
    calls: 0,
  });
  expect((await client.callTool(call)).structuredContent).toEqual({ id: 7 });
});

it('detaches a call that needs a person, and gives its result once it is made', async () => {
  const [client, rival] = await Promise.all([open(), open('rival')]);
  const propose = (orderId) =>
    client.callTool({ name: 'desk.cancel', arguments: { orderId }, _meta: { [KEY]: orderId } });
  const ask = (confirmationId, asker = client) =>
    asker.callTool({ name: 'reach_confirmation', arguments: { confirmationId } });
  const [yes, again, no] = [await propose('A'), await propose('A'), await propose('B')].map(
    (result) => result.structuredContent,
  );
  expect([yes, again]).toMatchObject(
    Array(2).fill({
      confirmationId: yes.confirmationId,
      status: 'pending',
      message: expect.stringMatching(/^NOT DONE/),
    }),
  );
  const approval = `/v1/confirmations/${yes.confirmationId}/approve`;
  expect((await new Api(world.api.url, keys.desk).post(approval)).status).toBe(403);
  expect(errorOf(await ask(yes.confirmationId, rival))).toMatchObject({ code: 'NOT_FOUND' });
  expect(hits('desk.cancel')).toEqual([]);

  await world.api.post(`/v1/confirmations/${no.confirmationId}/reject`);
  await world.api.post(approval);
  const made = await until('the result', async () => (await ask(yes.confirmationId)).structuredContent.result);
  expect((await propose('A')).structuredContent).toEqual(made.data);
  expect(await ask(no.confirmationId)).toMatchObject({ isError: true, structuredContent: { status: 'rejected' } });
  expect(hits('desk.cancel')).toMatchObject([{ body: { orderId: 'A' } }]);
});

it('records the end of a call whose client has left', async () => {
  const client = await open();
  const left = new AbortController();
  on('desk.ticket', async () => {
    left.abort();
    await client.close();
    return { body: { id: 'late' } };
  });
  const call = { name: 'desk.ticket', arguments: { title: 'left' }, _meta: { [KEY]: 'left' } };
  await expect(client.callTool(call, { signal: left.signal })).rejects.toThrow();
  const [record] = await until('the record', async () => {
    const records = await world.api.list('/v1/events?agent=mcp.desk&bizKey=left&status=succeeded');
    return records.length > 0 && records;
  });
  expect(record.runs[0].output).toEqual({ id: 'late' });
});
