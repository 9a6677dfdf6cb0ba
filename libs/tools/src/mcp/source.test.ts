import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Call } from '../call.js';
import { afterTest, isRunning, open, refusedFor, serve, tempDir, until } from '../test/harness.js';
import { holdTimeouts } from '../test/timeouts.js';

const SERVER = join(__dirname, '../test/mcp-server.mjs');
const env = { KEY: 'mcp-secret-1' };
const act = { toolId: 't.act' };

async function entryFor(transport, mode = 'normal') {
  if (transport === 'stdio') {
    return { type: 'mcp', command: [process.execPath, SERVER, transport, mode], env: { KEY: '${env.KEY}' } };
  }
  const child = spawn(process.execPath, [SERVER, transport, mode], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  afterTest(() => child.kill());
  const [port] = await once(child.stdout, 'data');
  return { type: 'mcp', endpoint: `http://127.0.0.1:${Number(port)}/moved`, auth: { type: 'bearer', tokenEnv: 'KEY' } };
}

const mcp = async (transport, more = {}, mode = undefined) =>
  open({ ...(await entryFor(transport, mode)), ...more }, { env, maxResultBytes: 10_000 });

/** The SDK has a limit of its own, just behind the time that remains, which must not run out meanwhile. */
function timeOutOnlyOnce(reached) {
  holdTimeouts(reached);
  const remaining = jest.spyOn(Call.prototype, 'remainingMs', 'get').mockReturnValue(30_000);
  afterTest(() => remaining.mockRestore());
}

describe.each(['stdio', 'sessions', 'stateless'])('mcp over %s', (transport) => {
  it('lists every page, and calls its tools', async () => {
    const tools = [{ name: 'act', confirm: true, timeoutMs: 9000 }];
    const { registry, call } = await mcp(transport, { trustReadOnlyHint: true, tools });
    expect(await registry.describe()).toMatchObject([
      { toolId: 't.echo', effect: 'read', confirm: false, inputSchema: { required: ['text'] } },
      { toolId: 't.act', effect: 'write', confirm: true, timeoutMs: 9000, description: 'Uses [REDACTED]' },
    ]);
    expect((await registry.resolve('t.act')).config.toolId).toBe('t');
    expect((await call({ text: env.KEY }, act)).value).toMatchObject({
      content: [{ text: '[REDACTED]' }],
      structuredContent: { acts: 1, token: 'token-1' },
    });
    expect(await call({}, { toolId: 't.echo' })).toMatchObject(refusedFor('text'));
    expect(await call({ id: 2n ** 60n }, act)).toMatchObject(refusedFor('id'));
    expect((await call({}, { toolId: 't.ecoh' })).error.message).toMatch(/nearest is t.echo/);
    expect((await call({ text: 'x', times: 99_999 }, act)).value).toEqual({ resultOmitted: 'too-large' });
    expect(await call({ do: 'fail', text: 'No stock' }, act)).toMatchObject({
      notApplied: false,
      error: { code: 'TOOL_FAILED', retryable: false, message: 'The tool reported an error: No stock' },
    });
    const mark = join(tempDir(), 'hanging');
    timeOutOnlyOnce(() => existsSync(mark));
    expect(await call({ do: 'hang', mark }, { ...act, timeoutMs: 500 })).toMatchObject({
      notApplied: false,
      error: { code: 'TIMEOUT' },
    });
    expect((await call({}, act)).value.structuredContent.acts).toBe(5);
    expect(await call({ do: 'exit' }, act)).toMatchObject({
      notApplied: false,
      error: { code: 'TOOL_FAILED', retryable: true },
    });
    if (transport === 'stdio') expect((await call({}, act)).value.structuredContent.acts).toBe(1);
    else await until(async () => (await call({}, act)).notApplied);
  });
});

it('makes an expired session again, and the write happens once', async () => {
  const { call } = await mcp('sessions');
  await call({ do: 'expire' }, act);
  const results = await Promise.all([call({}, act), call({}, act)]);
  expect(results.map(({ value }) => value.structuredContent.acts).sort()).toEqual([2, 3]);
});

it('distrusts hints by default, and sees a change of the list', async () => {
  const { registry, call } = await mcp('sessions');
  expect((await registry.resolve('t.echo')).effect).toBe('write');
  await call({ do: 'grow' }, act);
  await until(async () => (await registry.describe()).length === 3);
});

it('fails discovery that hangs on a later page, rather than go on with fewer tools', async () => {
  timeOutOnlyOnce(({ stage }) => stage === 'list page 2');
  const { registry } = await mcp('stateless', { discoveryTimeoutMs: 1000 }, 'hang');
  const error = await registry.resolve('t.echo');
  expect(error).toMatchObject({ code: 'TIMEOUT', stage: 'discover', budget: 'discoveryTimeoutMs', limit: 1000 });
  expect(error.message).toMatch(/MCP server t failed at list page 2/);
  expect(await registry.describe()).toMatchObject([{ toolId: 't', error: { code: 'TIMEOUT' } }]);
});

it.each([
  [{}, 'loop', /does not end/],
  [{ tools: [{ name: 'atc', confirm: true }] }, 'normal', /does not offer atc/],
  [{ auth: undefined }, 'normal', /at connect.*401/],
])('fails discovery for %j (%s)', async (more, mode, message) => {
  const { registry } = await mcp('stateless', more, mode);
  expect((await registry.resolve('t.echo')).message).toMatch(message);
});

it('says what a server printed before it died, without its secret', async () => {
  const command = ['sh', '-c', 'echo "bad key $KEY" >&2; read line'];
  const { registry } = open({ type: 'mcp', command, env: { KEY: '${env.KEY}' } }, { env });
  expect((await registry.resolve('t.x')).message).toMatch(/failed at connect.*printed: bad key \[REDACTED\]$/);
});

it('is not delayed by another server that never answers', async () => {
  const silent = await serve(() => undefined);
  const healthy = { ...(await entryFor('stateless')), onlyListed: true, tools: [{ name: 'act' }] };
  const { registry, call } = open([{ toolId: 'dead', type: 'mcp', endpoint: silent.url }, healthy], { env });
  const dead = registry.resolve('dead.x');
  expect(await Promise.race([dead, call({}, act)])).toMatchObject({ ok: true });
  expect((await registry.resolve('t.echo')).code).toBe('TOOL_NOT_REGISTERED');
});

it('restarts a stdio server when its secret rotates, and ends it on close', async () => {
  const file = join(tempDir(), 'key');
  writeFileSync(file, 'first-secret');
  const { registry, call } = open(await entryFor('stdio'), { env: { KEY_FILE: file } });
  const state = async () => (await call({}, act)).value.structuredContent;
  const first = await state();
  expect(first.env).not.toHaveProperty('TEST_DATABASE_URL');
  writeFileSync(file, 'second-secret');
  await until(async () => (await state()).pid !== first.pid);
  const { pid } = await state();
  await registry.close();
  await until(() => !isRunning(first.pid) && !isRunning(pid));
});
