import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Downstream, Install, Program, REACH, reach, ROOT, until } from '#dev/rig';

const BIG = '12345678901234567890';
const ESCAPES = '\x1b[2J\x9b31m\u202e';
// eslint-disable-next-line no-control-regex
const CONTROL = /[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]/;
const EXECUTORS = `
const call = (name, toolId) => ({ name, async handle({ payload }, ctx) {
  const { success, data, error } = await ctx.callTool(toolId, payload);
  return { success, output: data, error };
} });
export default [
  call('writer', 'write'),
  call('refunder', 'refund'),
  { name: 'echo', handle: async ({ payload }) => ({ success: true, output: payload }) },
  { name: 'parent', async handle(_event, ctx) {
    await ctx.emit({ eventType: 'sleeper' });
    return ctx.spawn('echo', { from: 'parent' });
  } },
  { name: 'sleeper', handle: (_event, ctx) => ctx.sleep(3_600_000).then(() => ({ success: true })) },
];`;

let service: Downstream;
let install: Install;
const env = () => ({ REACH_API_KEY: install.api.key });
const cli = (...args: string[]) => reach([...args, '--data', install.data, '--dir', install.dir], { env: env() });
const json = async (...args: string[]) => JSON.parse((await cli(...args, '--json')).stdout);
const file = (name: string, content: string | Buffer) => {
  writeFileSync(join(install.dir, name), content);
  return join(install.dir, name);
};

beforeAll(async () => {
  service = await Downstream.start();
  const http = (toolId: string) => ({ toolId, type: 'http', method: 'POST', endpoint: `${service.url}/${toolId}` });
  const routes = ['echo', 'writer', 'refunder', 'parent', 'sleeper'].map((agent) => ({
    routeId: agent,
    matchWhen: { eventType: agent },
    targets: [{ agent }],
    retry: { maxAttempts: 1 },
  }));
  install = await Install.start({
    mode: 'embedded',
    project: {
      'reach.config.json': { limits: { batchEvents: 100 } },
      'routes.json': { routes },
      'tools.json': {
        tools: [
          { ...http('write'), breaker: { failureThreshold: 1000 } },
          { ...http('refund'), confirm: true },
          { toolId: 'mcp', type: 'mcp', command: ['node', join(ROOT, 'libs/tools/src/test/mcp-server.mjs'), 'stdio'] },
        ],
      },
      'executors/all.js': EXECUTORS,
    },
  });
});
afterAll(async () => {
  await install.close();
  service.close();
});

describe('send', () => {
  it('keeps every digit, and lets no escape reach the terminal', async () => {
    const payload = `{"id":${BIG},"text":${JSON.stringify(ESCAPES)}}`;
    const sent = await cli('send', '--type', 'echo', '--payload', payload, '--event-id', `../${ESCAPES}?`, '--wait');
    const traced = await cli('trace', `../${ESCAPES}?`, '--json');
    for (const { code, stdout } of [sent, traced]) {
      expect([code, stdout]).toEqual([0, expect.stringContaining(BIG)]);
      expect(stdout).not.toMatch(CONTROL);
    }
    expect(JSON.parse(traced.stdout).runs[0].output.text).toBe(ESCAPES);
  });

  it('says in its exit code how the event ended', async () => {
    const [unrouted, asleep, refused] = await Promise.all([
      cli('send', '{"eventType":"nobody","source":"s"}', '--wait'),
      cli('send', '--type', 'sleeper', '--wait', '100ms'),
      cli('send', '--type', 'echo', '--priority', 'urgent'),
    ]);
    expect(unrouted).toMatchObject({ code: 1, stdout: expect.stringMatching(/^nobody .* unrouted/) });
    expect(asleep.code).toBe(2);
    expect(refused).toEqual({ code: 1, stdout: '', stderr: 'INVALID_EVENT: priority must be high, normal or low.\n' });
  });

  it("fits a file to the gateway's batch limit, names its bad lines, and repeats nothing when run again", async () => {
    const lines = Array.from(
      { length: 250 },
      (_, n) => `{"eventType":"echo","correlationId":"file","payload":{"n":${n}}}`,
    );
    lines.splice(100, 0, '', '{"eventType":', '{"payload":{}}');
    const path = file('events.ndjson', Buffer.from(`\ufeff${lines.join('\r\n')}`, 'utf16le'));
    const args = ['send', path, '--source', 'import', '--idempotency-key', 'import-1'];
    expect(await cli(...args)).toEqual({
      code: 1,
      stdout: 'Sent 250 events; 2 refused.\n',
      stderr: expect.stringMatching(/^line 102: INVALID_JSON: .*\nline 103: INVALID_EVENT: eventType is required/m),
    });
    const receipts = (await cli(...args, '--json')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(receipts.slice(99, 101)).toMatchObject([
      { line: 100, eventId: expect.any(String) },
      { line: 102, error: {} },
    ]);
    for (const status of ['succeeded', 'duplicate'])
      await until(
        status,
        async () => (await install.api.list(`/v1/events?correlationId=file&status=${status}`)).length === 250,
      );
    expect(await cli('send', path, '--biz-key', 'shared')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is for one event'),
    });
  });

  it("sends a pipe's events as they come", async () => {
    const sender = new Program([REACH, 'send', '--json', '--url', install.api.url], { env: env() });
    sender.child.stdin!.write('{"eventType":"echo","source":"pipe"}\n');
    const [, eventId] = await sender.printed(/"eventId":"(.*)"/);
    expect((await install.api.ended(eventId!)).status).toBe('succeeded');
    sender.child.stdin!.end();
    expect(await sender.exited).toBe(0);
  });

  it('waits as told by a busy gateway, and sends again only what was not taken, under the same identity', async () => {
    const busy = (status: number) => ({ status, code: 'BUSY', detail: 'Later.' });
    const answers = [
      { status: 503, headers: { 'retry-after': '2' }, body: busy(503) },
      { status: 202, body: { items: [{ eventId: 'a' }, { error: busy(429) }] } },
      { status: 202, body: { items: [{ eventId: 'b' }] } },
    ];
    const hits: string[] = [];
    const times: number[] = [];
    const gateway = createServer(async (request, response) => {
      hits.push(await text(request));
      times.push(performance.now());
      const { status, headers, body } = answers.shift() ?? { status: 429, body: busy(429) };
      response.writeHead(status, headers).end(JSON.stringify(body));
    }).unref();
    await once(gateway.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(gateway.address() as AddressInfo).port}`;
    const args = ['send', '[{"eventType":"a"},{"eventType":"b"}]', '--url', url];
    expect(await cli(...args)).toMatchObject({ code: 0, stdout: 'Sent 2 events.\n' });
    expect(hits).toEqual([expect.stringContaining('bizKey'), hits[0], hits[0]!.split('\n')[1]]);
    expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(1990);
    expect(await cli(...args, '--retry-for', '0')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/BUSY.*\n.*--idempotency-key send-/),
    });
    await once(gateway.close(), 'close');
    expect(await cli(...args)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^No answer from .* running there\?\n$/),
    });
  });
});

it('traces children and open spans, and cancels', async () => {
  const parent = await install.api.run({ eventType: 'parent' });
  const sleeper = parent.timeline.find(({ kind }) => kind === 'emit')!.eventId!;
  await install.api.recordWhen(sleeper, ({ status }) => status === 'waiting');
  const { stdout } = await cli('trace', parent.eventId);
  expect(stdout).toMatch(/^ {2}sleeper .* waiting$[^]*waiting on +sleep for .* until[^]*wait sleep .* OPEN$/m);
  expect(stdout).toMatch(/^ {2}SUB_AGENT_TASK .* succeeded$[^]*agent echo .*\{"from":"parent"\}/m);
  expect(await json('trace', parent.eventId, '--limit', '1')).toMatchObject({ children: [{}], omitted: 1 });

  expect(await cli('cancel', '--json', sleeper)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('"cancelled"'),
  });
  expect(await cli('cancel', parent.eventId)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ALREADY_ENDED'),
  });
  expect(await cli('trace', 'nothing')).toMatchObject({ code: 1, stderr: 'NOT_FOUND: There is no event "nothing".\n' });
});

describe('dead', () => {
  const fail = async (correlationId: string, length: number, status: number) => {
    service.on('/write', () => ({ status }));
    const ids = await install.api.sendAll(Array.from({ length }, () => ({ eventType: 'writer', correlationId })));
    await until(
      'dead letters',
      async () => (await install.api.list(`/v1/dead-letters?correlationId=${correlationId}`)).length === length,
    );
    service.on('/write', undefined);
    return ids;
  };

  it('lists, shows, discards, and replays at a rate with progress', async () => {
    const [discarded, ...ids] = await fail('bad', 5, 400);
    const listed = await cli('dead', '--correlation-id', 'bad', '--since', '1h', '--limit', '2');
    expect(listed.stdout).toMatch(/^EVENT .*\n(\S+ +\S+ +dead +writer +writer +TOOL_FAILED .*\n){2}$/);
    expect(listed.stderr).toContain('--cursor');
    expect((await cli('dead', 'show', discarded!)).stdout).toMatch(/tool write .* failed .*TOOL_FAILED/);

    expect(await cli('dead', 'discard')).toMatchObject({ code: 1, stderr: expect.stringContaining('or --all') });
    expect(await cli('dead', 'discard', discarded!, 'nothing')).toMatchObject({
      code: 1,
      stdout: 'Discarded 1 event.\n',
    });
    expect(await cli('dead', 'replay', '--correlation-id', 'bad', '--rate', '1.5')).toMatchObject({
      code: 0,
      stdout: 'Replayed 4 events.\n',
    });
    for (const id of ids) await install.api.recordWhen(id, ({ status }) => status === 'succeeded');
    expect((await install.api.record(discarded!)).status).toBe('dropped');
  });

  it('stops a replay at Ctrl-C', async () => {
    await fail('slow', 3, 400);
    const args = ['dead', 'replay', '--correlation-id', 'slow', '--rate', '0.01', '--url', install.api.url];
    const replay = new Program([REACH, ...args], { env: env() });
    await replay.printed(/Replayed 1 of 3/);
    expect([await replay.kill('SIGINT'), replay.stdout]).toEqual([130, 'Replayed 1 of 3, then stopped.\n']);
  });

  it('resolves a write of unknown outcome without sending it again', async () => {
    const [id] = await fail('unknown', 1, 500);
    const sent = service.at('/write').length;
    expect((await cli('dead', 'resolve', id!)).stderr).toContain('--happened or --resend');
    expect((await cli('dead', 'resolve', id!, '--happened', '--result', `{"id":${BIG}}`)).code).toBe(0);
    await install.api.recordWhen(id!, ({ status }) => status === 'succeeded');
    expect((await cli('trace', id!)).stdout).toContain(`{"id":${BIG}}`);
    expect(service.at('/write')).toHaveLength(sent);
  });
});

it('lists confirmations with their whole arguments, and decides each once', async () => {
  const reason = 'x'.repeat(300);
  const events = await install.api.sendAll(
    [1, 2].map((order) => ({ eventType: 'refunder', payload: { order, reason } })),
  );
  const pending = await until('both', async () => {
    const items = await install.api.list<{ id: string; eventId: string }>('/v1/confirmations');
    return items.length === 2 && items;
  });
  const [yes, no] = events.map((eventId) => pending.find((item) => item.eventId === eventId)!.id);
  expect((await cli('confirm')).stdout).toContain(reason);
  expect((await cli('confirm', 'approve', yes!)).code).toBe(0);
  expect(await json('confirm', 'reject', no!, '--reason', 'no')).toMatchObject({ status: 'rejected', reason: 'no' });
  expect(await cli('confirm', 'approve', no!)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ALREADY_DECIDED'),
  });
  await Promise.all(events.map((eventId) => install.api.ended(eventId)));
  expect(service.at('/refund')).toMatchObject([{ body: { order: 1 } }]);
});

it('pauses and resumes, and shows agents and tools', async () => {
  await install.api.run({ eventType: 'writer' });
  expect((await cli('pause', 'agent', 'echo')).code).toBe(0);
  expect((await cli('agents')).stdout).toMatch(/^echo +paused/m);
  expect(await json('resume', 'agent', 'echo')).toEqual({ id: 'echo', paused: false });
  expect(await cli('pause', 'tool', 'wrote')).toMatchObject({ code: 1, stderr: expect.stringContaining('"write"') });
  const [, p99, suggested] = /^write +http +write +up +30 s +\d+ +(\d+) ms +(\d+) ms/m.exec(
    (await cli('tools')).stdout,
  )!;
  expect(Number(suggested)).toBe(Math.ceil(Number(p99) * 1.5));
});

it("types an MCP server's tools through the gateway, and fails without one", async () => {
  const out = join(install.dir, 'reach-tools.d.ts');
  expect((await cli('tools', 'types', '--out', out)).code).toBe(0);
  expect(readFileSync(out, 'utf8')).toMatch(/"mcp\.\w+": \{[^]*"write": unknown/);
  const alone = await reach(['tools', 'types', '--dir', install.dir]);
  expect(alone).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('only be listed by a gateway') });
});

it('loads neither Nest nor the config reader to talk to a gateway', async () => {
  const hooks = file(
    'hooks.mjs',
    'export const load = (url, context, next) => /@nestjs|libs\\/config/.test(url) ? Promise.reject(new Error(`loaded ${url}`)) : next(url, context);',
  );
  const register = file(
    'register.mjs',
    `(await import('node:module')).register(${JSON.stringify(`file://${hooks}`)});`,
  );
  const options = { env: { ...env(), REACH_URL: install.api.url, NODE_OPTIONS: `--import ${register}` } };
  const commands = [['send', '--type', 'echo', '--wait'], ['dead'], ['confirm'], ['tools'], ['check']];
  const results = await Promise.all(commands.map((args) => reach(args, options)));
  expect(results.map(({ stderr }) => stderr.includes('loaded file:'))).toEqual([false, false, false, false, true]);
});
