import { join } from 'node:path';
import { ROOT } from '#dev/rig';
import { ReachClient, type RunContext } from './index.js';
import { runExecutor, toolFailure, type TestOptions } from './testing.js';

const DAY = 86_400_000;
const helpdesk = join(ROOT, 'examples/helpdesk');
const run = (work: (ctx: RunContext) => unknown, options?: TestOptions, event: object = { correlationId: 'c' }) =>
  runExecutor(
    { name: 'a', handle: async (_event, ctx) => ({ success: true, output: await work(ctx) }) },
    { eventType: 'GO', ...event },
    options,
  );

it('answers calls from fakes, and keeps 64-bit numbers', async () => {
  const id = 12345678901234567890n;
  const result = await run(
    (ctx) =>
      Promise.all([
        ReachClient.callTool('echo', { id }, { key: 'k' }),
        ctx.callTool('fixed'),
        ctx.callTool('down'),
        ctx.callTool('constructor'),
      ]),
    { tools: { echo: (args) => args, fixed: [1], down: toolFailure({ status: 503 }) } },
  );
  expect(result.calls[0]).toEqual({ toolId: 'echo', args: { id }, key: 'k' });
  expect(result.output).toMatchObject([
    { success: true, data: { id } },
    { success: true, data: [1] },
    { success: false, error: { code: 'TOOL_FAILED', retryable: true, status: 503, toolId: 'down' } },
    { success: false, error: { code: 'TOOL_NOT_REGISTERED' } },
  ]);
});

it("fails the test for a fake's own error, and the run for the executor's", async () => {
  const broken = () => Promise.reject(new Error('broken'));
  await expect(run((ctx) => ctx.callTool('t'), { tools: { t: broken } })).rejects.toThrow('broken');
  expect(await run(broken)).toMatchObject({ status: 'failed', retryable: true, error: { code: 'EXECUTOR_THREW' } });
  await expect(run(broken, {}, { paylod: {} })).rejects.toThrow('the nearest is payload');
});

it("holds calls to a project's tools, and describes them to a model", async () => {
  const result = await run(
    async (ctx) => {
      const [tool] = await ctx.toolDefinitions('anthropic');
      const name = tool!.name;
      return [
        tool,
        await ctx.callTool(name, {}),
        await ctx.callTool(name, { title: 'x' }),
        await ctx.callTool('stray'),
      ];
    },
    { dir: helpdesk, tools: { 'http_api.ticket_create': { id: 7 }, stray: 1 } },
  );
  expect(result.output).toMatchObject([
    { name: 'http_api_ticket_create', input_schema: { required: ['title'] } },
    { error: { code: 'INVALID_ARGUMENTS', field: 'title' } },
    { data: { id: 7 } },
    { error: { code: 'TOOL_NOT_REGISTERED' } },
  ]);
});

it('skips the steps that an earlier attempt stored', async () => {
  let runs = 0;
  const work = async (ctx: RunContext) => [
    ctx.attempt,
    await ctx.step('n', () => ++runs),
    await ctx.step('n', () => ++runs),
  ];
  const first = await run(work);
  expect(first.steps).toEqual({ n: 1, 'n#2': 2 });
  expect((await run(work, { steps: first.steps, attempt: 2 })).output).toEqual([2, 1, 2]);
});

it('records emits, spawns, chunks, logs and the session', async () => {
  const result = await run(
    async (ctx) => {
      await ctx.emit({ eventType: 'NEXT', payload: { from: ctx.previous.before } });
      await ctx.session.set('turns', (await ctx.session.get<number>('turns'))! + 1);
      await ctx.session.delete('old');
      ctx.stream('hi');
      ctx.log.warn('careful', { n: 1 });
      return [await ctx.spawn('double', { n: 2 }), await ctx.spawn('nobody')];
    },
    {
      previous: { before: 'x' },
      session: { turns: 1, old: true },
      agents: { double: ({ n }) => ({ success: true, output: 2 * Number(n) }) },
    },
  );
  expect(result).toMatchObject({
    output: [{ success: true, agent: 'double', output: 4 }, { error: { code: 'AGENT_NOT_REGISTERED' } }],
    emitted: [{ eventType: 'NEXT', source: 'agent.a', correlationId: 'c', payload: { from: 'x' } }],
    spawned: [{ agent: 'double', payload: { n: 2 } }, { agent: 'nobody' }],
    chunks: ['hi'],
    logs: [{ level: 'warn', message: 'careful', fields: { n: 1 } }],
  });
  expect(result.session).toEqual({ turns: 2 });
});

it.each([
  ['INVALID_EVENT', (ctx: RunContext) => ctx.emit({ eventType: '' })],
  ['NO_SESSION', (ctx: RunContext) => ctx.session.get('x')],
  ['INVALID_ARGUMENTS', (ctx: RunContext) => ctx.waitForEvent({ eventType: 'PAID' })],
  ['INVALID_ARGUMENTS', (ctx: RunContext) => ctx.sleep(NaN)],
])('refuses what the platform refuses: %s', async (code, work) => {
  expect(await run(work, {}, {})).toMatchObject({ status: 'failed', error: { code } });
});

it('passes days in no time, and lets the earlier of two win a race', async () => {
  const race = (ctx: RunContext) =>
    Promise.race([ctx.sleep(2 * DAY).then(() => 'late'), ctx.waitForEvent({ eventType: 'PAID' })]);
  const paid = (afterMs: number, more = {}) => ({ events: [{ eventType: 'PAID', afterMs, ...more }] });
  expect(await run(race, paid(DAY))).toMatchObject({ output: { eventType: 'PAID' }, waitedMs: DAY });
  expect(await run(race, paid(3 * DAY))).toMatchObject({ output: 'late', waitedMs: 2 * DAY, sleeps: [2 * DAY] });
  expect(await run(race, paid(DAY, { correlationId: 'other' }))).toMatchObject({ output: 'late' });
});

it('gives an event to one wait, then times out or is left waiting', async () => {
  const twice = (timeoutMs?: number) => async (ctx: RunContext) => [
    await ctx.waitForEvent({ eventType: 'PAID' }),
    await ctx.waitForEvent({ eventType: 'PAID' }, { timeoutMs }),
  ];
  const options = { events: [{ eventType: 'PAID' }] };
  expect(await run(twice(5), options)).toMatchObject({ output: [{ eventType: 'PAID' }, null], waitedMs: 5 });
  expect(await run(twice(), options)).toMatchObject({
    status: 'waiting',
    waits: [{}, { match: { eventType: 'PAID' } }],
  });
});

it('ends a loop at maxIterations, and a run at a cancel', async () => {
  const loop = async (ctx: RunContext) => {
    for (;;) await ctx.iterate();
  };
  expect((await run(loop, { maxIterations: 3 })).error).toMatchObject({ code: 'BUDGET_EXCEEDED', limit: 3 });

  const cancel = new AbortController();
  let signal: AbortSignal | undefined;
  const calling = (ctx: RunContext) => ((signal = ctx.signal), ctx.callTool('t'));
  const result = await run(calling, { signal: cancel.signal, tools: { t: () => cancel.abort() } });
  expect([result.status, signal!.aborted]).toEqual(['cancelled', true]);
});
