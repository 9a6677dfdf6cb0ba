import { AgentExecutor, ReachEvent, RunContext } from 'agent-reach-sdk';

// These executors report to the test's own server, which logs what they did and can hold them up or fail them.
const tell = (what: string, body: object, signal?: AbortSignal) =>
  fetch(`${process.env.PROBE_URL}/${what}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    signal,
  }).then((response) => response.json());
const done = (output?: unknown) => ({ success: true, output });

/** Does what the server's answer says. */
const probe = (name: string, options: Partial<AgentExecutor> = {}): AgentExecutor => ({
  name,
  ...options,
  async handle({ payload }: ReachEvent, ctx: RunContext) {
    ctx.signal.addEventListener('abort', () => void tell('aborted', { ...payload, code: ctx.signal.reason.code }));
    const answer = await tell('run', { ...payload, agent: name, attempt: ctx.attempt, previous: ctx.previous });
    if (answer.throw) throw new Error(answer.throw);
    return answer.result ?? done(name);
  },
});

const scripts: Record<string, (event: ReachEvent, ctx: RunContext) => Promise<unknown>> = {
  echo: async ({ payload }, ctx) => ({
    types: Object.values(payload).map((value) => typeof value),
    result: (await ctx.callTool('echo', payload)).data,
  }),
  call: async ({ payload }, ctx) => ctx.callTool(String(payload.toolId), payload),
  async steps({ payload }, ctx) {
    const first = await ctx.step('first', () => tell('step', payload));
    await ctx.sleep(Number(payload.ms));
    const [a, b] = await Promise.all(['a', 'b'].map((name) => ctx.step(name, async () => (await ctx.sleep(10), name))));
    if (ctx.attempt === 1 && payload.failOnce) throw new Error('once');
    return { first, a, b };
  },
  async wait({ payload }, ctx) {
    if (payload.before) await ctx.step('before', () => tell('step', payload));
    const match = { eventType: 'PAID', payload: { ok: true }, bizKey: payload.bizKey as string };
    const first = await ctx.waitForEvent(match, { timeoutMs: payload.timeoutMs as number });
    return [first, payload.twice && (await ctx.waitForEvent(match))].map((event) => event && event.payload.n);
  },
  async race(_event, ctx) {
    const winner = await Promise.race([
      ctx.sleep(4000).then(() => 'sleep'),
      ctx.waitForEvent({ eventType: 'PAID' }).then(() => 'event'),
    ]);
    await ctx.sleep(4100);
    return winner;
  },
  async family({ payload }, ctx) {
    await ctx.emit({ eventType: 'plain', payload: { id: `${payload.id} emitted` } });
    return ctx.spawn('first', { id: `${payload.id} spawned` });
  },
  async depend({ payload }, ctx) {
    await tell('run', payload);
    if (!(await ctx.spawn('first', { id: `${payload.id} spawned` })).success) throw new Error('the sub-agent failed');
  },
  async emitThenFail({ payload }, ctx) {
    await ctx.emit({ eventType: 'plain', payload: { id: payload.id, attempt: ctx.attempt } });
    if (ctx.attempt < 3) throw new Error('again');
  },
  async spawnEach({ payload }, ctx) {
    // The branches reach their spawns in another order when the steps before them are replayed.
    const branch = async (id: string) => (
      await ctx.step(id, () => tell('step', { id })),
      (await ctx.spawn('scripted', { script: 'same', id })).output
    );
    return Promise.all((payload.ids as string[]).map(branch));
  },
  same: async ({ payload }) => payload.id,
  async spin() {
    for (;;);
  },
  async spinOnPromises() {
    for (;;) await null;
  },
  exit: async () => process.exit(3),
  stray: () =>
    new Promise(() =>
      setTimeout(() => {
        throw new Error('from a timer');
      }, 1),
    ),
  async relayThenWrite({ payload }, ctx) {
    ctx.signal.addEventListener('abort', () => void tell('aborted', payload));
    await tell('run', payload);
    // A key of its own, so that only the fence can stop a second copy's write.
    await ctx.callTool('write', payload, { key: String(Math.random()) });
  },
  relay: async ({ payload }) => tell('run', payload),
};

const scripted = (name: string, options: Partial<AgentExecutor> = {}): AgentExecutor => ({
  name,
  ...options,
  handle: async (event, ctx) => done(await scripts[String(event.payload.script)](event, ctx)),
});

class Writer implements AgentExecutor {
  name = 'writer';

  async handle({ payload }: ReachEvent, ctx: RunContext) {
    const written = await ctx.callTool(String(payload.toolId ?? 'write'), { id: payload.id });
    if (!written.success) return { success: false };
    const answer = payload.ask ? await tell('run', { ...payload, agent: 'writer' }) : {};
    return answer.result ?? done(written.data);
  }
}

export default [
  probe('first'),
  probe('second'),
  probe('third'),
  probe('narrow', { concurrency: 1 }),
  probe('reserved', { concurrency: 2 }),
  probe('paced'),
  scripted('scripted'),
  scripted('single', { concurrency: 1 }),
  scripted('risky'),
  Writer,
];
