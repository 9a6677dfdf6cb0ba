import { completion, hang, http, model, read, scripted, toolSpans } from './test/scripted.js';

const PRICE = { inputUsdPerMillion: 1000, outputUsdPerMillion: 1000 };
const world = scripted('embedded', (far) => {
  far.on('/silent-server', hang);
  return {
    tools: [
      { toolId: 'crm', type: 'mcp', endpoint: '${env.FAR}/silent-server', discoveryTimeoutMs: 1500 },
      { toolId: 'erp', type: 'mcp', endpoint: '${env.FAR}/silent-server', discoveryTimeoutMs: 3_600_000 },
      read('audit', { query: { url: '${payload.site_url}' } }),
      read('order', { inputSchema: { type: 'object', required: ['id'], properties: { id: { type: 'integer' } } } }),
      ...['hopeless', 'counted', 'retried', 'spread', 'stuck', 'plain'].map((toolId) => read(toolId)),
      read('quick', { timeoutMs: 200 }),
      read('rushed', { breaker: { failureThreshold: 1, openMs: 60_000 } }),
      http('slow-write', { timeoutMs: 5000 }),
      model('slow', { timeoutMs: 6000, fallbacks: ['slow-too'] }),
      model('slow-too', { timeoutMs: 6000 }),
      model('polite', { timeoutMs: 500, fallbackReply: 'A colleague will follow up.' }),
      model('chat'),
      model('metered', { maxOutputTokens: 1000, price: PRICE }),
    ],
    routes: {
      ONCE: { retry: { maxAttempts: 1 } },
      WIDE: { budget: { maxSubAgents: 13 } },
      FEW_CALLS: { budget: { maxToolCalls: 7 } },
      FEW_TURNS: { budget: { maxIterations: 3 } },
      TOKENS: { budget: { maxTokens: 10_000 } },
      COST: { budget: { maxCostUsd: 10 } },
      SHORT: { timeoutMs: 900, retry: { maxAttempts: 2, backoffBaseMs: 1 } },
      DEADLINE: { budget: { deadlineMs: 1500 } },
      SHALLOW: { budget: { maxDepth: 2 } },
    },
  };
});
const { send, run, output, on, hits } = world;
const spent = ({ startedAt, endedAt }) => endedAt - startedAt;

describe('the incidents', () => {
  // Each model's share is longer than a busy machine stalls, and passes while the tests before this one's run.
  let chained: string;
  beforeAll(async () => {
    on('slow', hang);
    on('slow-too', hang);
    chained = await send((ctx) => ctx.callTool('slow', { messages: [{ role: 'user', content: 'Hi' }] }), {
      eventType: 'ONCE',
    });
  });

  it('ends a discovery that hangs at its own limit, naming server and stage, and delays no other tool', async () => {
    const record = await run((ctx) => ctx.callTool('crm.search'), { eventType: 'ONCE' });
    expect(record).toMatchObject({
      status: 'dead',
      error: { code: 'TIMEOUT', stage: 'discover', budget: 'discoveryTimeoutMs', limit: 1500 },
    });
    expect(record.error.message).toMatch(/MCP server crm failed at/);
    // erp's discovery is under way for as long as this file runs.
    expect(await run((ctx) => ctx.callTool('plain'))).toMatchObject({ status: 'succeeded' });
  });

  it('counts discovery against the deadline, where its own limit is further off', async () => {
    expect(await run((ctx) => ctx.callTool('erp.search'), { eventType: 'DEADLINE' })).toMatchObject({
      status: 'dead',
      error: { code: 'BUDGET_EXCEEDED', layer: 'deadline', stage: 'discover', toolId: 'erp.search', limit: 1500 },
      runs: [{ attempts: 1 }],
    });
  });

  it('never sends a call with an empty site_url', async () => {
    expect(await run((ctx) => ctx.callTool('audit', { site_url: '' }))).toMatchObject({
      status: 'dead',
      error: { code: 'INVALID_ARGUMENTS', layer: 'input', stage: 'validate', field: 'site_url' },
      runs: [{ attempts: 1 }],
    });
    expect(hits('audit')).toEqual([]);
  });

  it('sends a hopeless call once, when 13 sub-agents make it 67 times', async () => {
    on('hopeless', () => ({ status: 403 }));
    const child = async (ctx, { times }) => {
      const codes = [];
      while (codes.length < times) codes.push((await ctx.callTool('hopeless', { site: 'a' })).error.code);
      return codes;
    };
    const codes = await output(
      async (ctx, { child }) => {
        const spawn = (times) => ctx.spawn('scripted', { script: child, times });
        const results = [await spawn(7), ...(await Promise.all(Array(12).fill(5).map(spawn)))];
        return results.flatMap(({ output }) => output);
      },
      { eventType: 'WIDE', payload: { child: String(child) } },
    );
    expect(codes).toEqual(['TOOL_FAILED', ...Array(66).fill('REPEATED_FAILURE')]);
    expect(hits('hopeless')).toHaveLength(1);
  });

  it('can end a chain in a fixed reply', async () => {
    on('polite', hang);
    expect(
      await output((ctx) => ctx.callTool('polite', { messages: [{ role: 'user', content: 'Hi' }] })),
    ).toMatchObject({ text: 'A colleague will follow up.', finishReason: 'fallback' });
  });

  it('gives a model and its fallback one timeout between them', async () => {
    const record = await world.api.ended(chained);
    expect(record.error).toMatchObject({ code: 'TIMEOUT', layer: 'timeout', toolId: 'slow', limit: 6000 });
    expect(record.error.used).toBeLessThan(12_000);
    expect([hits('slow').length, hits('slow-too').length]).toEqual([1, 1]);
  });
});

describe('the input guard', () => {
  it('ends a run at two invalid calls in a row, whatever the executor would do', async () => {
    const record = await run(async (ctx) => {
      for (;;) await ctx.callTool('order', { id: 'seven' });
    });
    expect(record).toMatchObject({
      status: 'dead',
      error: {
        code: 'BUDGET_EXCEEDED',
        layer: 'input',
        stage: 'validate',
        toolId: 'order',
        field: 'id',
        limit: 2,
        used: 2,
      },
      runs: [{ attempts: 1 }],
    });
    expect(hits('order')).toEqual([]);
  });

  it('lets a run mend its mistakes, also when it is resumed', async () => {
    await output(async (ctx) => {
      for (const id of ['one', 1, 'two', 2]) await ctx.callTool('order', { id });
      await ctx.sleep(1);
    });
    expect(hits('order')).toHaveLength(2);
  });
});

describe('timeouts', () => {
  it("tells a tool's timeout from the attempt's, and cuts the first to the second", async () => {
    on('quick', hang);
    on('stuck', hang);
    expect(await output(async (ctx) => (await ctx.callTool('quick')).error)).toMatchObject({
      code: 'TIMEOUT',
      layer: 'timeout',
      toolId: 'quick',
      limit: 200,
    });
    const record = await run((ctx) => ctx.callTool('stuck'), { eventType: 'SHORT' });
    expect(record).toMatchObject({ status: 'dead', error: { code: 'TIMEOUT', limit: 900 }, runs: [{ attempts: 2 }] });
    expect(toolSpans(record)).toMatchObject(
      Array(2).fill({ error: { toolId: 'stuck', stage: 'request', limit: 900 } }),
    );
    for (const span of toolSpans(record)) expect(spent(span)).toBeLessThan(30_000);
  });

  it("does not open a tool's breaker because one agent left it no time", async () => {
    on('rushed', hang);
    await run((ctx) => ctx.callTool('rushed'), { eventType: 'SHORT' });
    on('rushed', undefined);
    expect(await run((ctx) => ctx.callTool('rushed'))).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });
  });

  it('starts no write whose whole timeout does not fit', async () => {
    expect((await run((ctx) => ctx.callTool('slow-write'), { eventType: 'DEADLINE' })).error).toMatchObject({
      code: 'BUDGET_EXCEEDED',
      layer: 'deadline',
      stage: 'admit',
      toolId: 'slow-write',
    });
    expect(hits('slow-write')).toEqual([]);
  });

  it("holds a sub-agent to what is left of its parent's deadline, whatever it is offered", async () => {
    const record = await run(
      (ctx) =>
        ctx.spawn('scripted', { script: '(ctx) => ctx.callTool("stuck")' }, { budget: { deadlineMs: 3_600_000 } }),
      { eventType: 'DEADLINE' },
    );
    expect(record).toMatchObject({ status: 'dead', error: { code: 'BUDGET_EXCEEDED', layer: 'deadline' } });
    expect(record.error.limit).toBeLessThanOrEqual(1500);
    expect(record.used.runMs).toBeLessThan(30_000);
  });
});

describe('the loop budget', () => {
  const burst = async (ctx, { toolId, n = 0 }) =>
    (await Promise.all([1, 2, 3, 4, 5].map((i) => ctx.callTool(toolId, { n, i })))).filter((result) => result.success)
      .length;

  it('stops a run that goes on calling after a refusal', async () => {
    const record = await run(
      async (ctx) => {
        for (let n = 0; ; n++) await ctx.callTool('counted', { n });
      },
      { eventType: 'FEW_CALLS' },
    );
    expect(record.error).toMatchObject({
      code: 'BUDGET_EXCEEDED',
      layer: 'loop',
      stage: 'admit',
      toolId: 'counted',
      budget: 'maxToolCalls',
      limit: 7,
      used: 7,
    });
    expect(hits('counted')).toHaveLength(7);
  });

  it('counts calls across retries', async () => {
    const record = await run(
      async (ctx) => {
        await Promise.all([1, 2, 3, 4, 5].map((i) => ctx.callTool('retried', { i })));
        throw new Error('Again');
      },
      { eventType: 'FEW_CALLS' },
    );
    expect(record.runs[0].attempts).toBe(3);
    expect(hits('retried')).toHaveLength(7);
  });

  it('shares one count among parallel sub-agents and emitted events, which cannot raise it', async () => {
    const record = await run(
      async (ctx, { burst }) => {
        await ctx.callTool('spread');
        const work = (n) => ({ script: burst, toolId: 'spread', n });
        const emitted = await Promise.all([1, 2].map((n) => ctx.emit({ eventType: 'RUN', payload: work(n) })));
        await Promise.all([3, 4].map((n) => ctx.spawn('other', work(n), { budget: { maxToolCalls: 1000 } })));
        return emitted;
      },
      { eventType: 'FEW_CALLS', payload: { burst: String(burst) } },
    );
    for (const { eventId } of record.runs[0].output) await world.api.ended(eventId);
    expect(hits('spread')).toHaveLength(7);
  });

  it('counts model calls as iterations, also when they are made at once', async () => {
    on('chat', () => completion('Hello'));
    const errors = await output(
      async (ctx) => {
        const ask = (content) => ctx.callTool('chat', { messages: [{ role: 'user', content }] });
        return (await Promise.all([...'abcde'].map(ask))).flatMap(({ error }) => error ?? []);
      },
      { eventType: 'FEW_TURNS' },
    );
    expect(errors).toMatchObject(
      Array(2).fill({ layer: 'loop', budget: 'maxIterations', toolId: 'chat', limit: 3, used: 3 }),
    );
    expect(hits('chat')).toHaveLength(3);
  });

  it('gives a sub-agent 15 iterations, and never more than its parent has', async () => {
    const errors = await output(async (ctx) => {
      const script = `async (ctx) => { for (let n = 0; ; n++) {
        const result = await ctx.callTool('chat', { messages: [{ role: 'user', content: 'Turn ' + n }] });
        if (!result.success) return result;
      } }`;
      const budgets = [undefined, { maxIterations: 100 }];
      return (await Promise.all(budgets.map((budget) => ctx.spawn('other', { script }, { budget })))).map(
        ({ error }) => error,
      );
    });
    expect(errors).toMatchObject([15, 30].map((limit) => ({ budget: 'maxIterations', limit, used: limit })));
  });

  it('limits sub-agents, and their depth', async () => {
    const results = await output((ctx) =>
      Promise.all(Array.from({ length: 12 }, (_, n) => ctx.spawn('other', { script: '() => 1', n }))),
    );
    expect(results.flatMap(({ error }) => error ?? [])).toMatchObject(
      Array(2).fill({ code: 'BUDGET_EXCEEDED', stage: 'spawn', budget: 'maxSubAgents', limit: 10, used: 10 }),
    );
    const deep = await run((ctx, { script }) => ctx.spawn('other', { script }, { budget: { maxDepth: 9 } }), {
      eventType: 'SHALLOW',
    });
    expect(deep.error).toMatchObject({ layer: 'loop', stage: 'spawn', budget: 'maxDepth', limit: 2, used: 2 });
  });

  it('ends a chain of events that emit themselves', async () => {
    const { api } = world;
    let record = await run((ctx, payload) => ctx.emit({ eventType: 'RUN', payload }), { eventType: 'SHALLOW' });
    for (let depth = 0; depth < 2; depth++) record = await api.ended(record.runs[0].output.eventId);
    expect(record).toMatchObject({ status: 'dead', error: { stage: 'emit', budget: 'maxDepth', limit: 2 } });
  });

  it.each([
    ['TOKENS', 'maxTokens', 10_000],
    ['COST', 'maxCostUsd', 10],
  ])('reserves %s before use, so that parallel sub-agents cannot overshoot', async (eventType, budget, limit) => {
    // Each call may use some 3,200 tokens, and does use 3,000.
    on('metered', () => completion('Hello', { prompt_tokens: 2000, completion_tokens: 1000 }));
    const before = hits('metered').length;
    const child = (ctx, { n }) =>
      Promise.all([1, 2].map((i) => ctx.callTool('metered', { messages: [{ role: 'user', content: `${n}.${i}` }] })));
    const results = await output(
      async (ctx, { child }) =>
        (await Promise.all([1, 2, 3].map((n) => ctx.spawn('other', { script: child, n })))).flatMap(
          ({ output }) => output,
        ),
      { eventType, payload: { child: String(child) } },
    );
    expect(hits('metered').length - before).toBe(3);
    expect(results.flatMap(({ error }) => error ?? [])).toMatchObject(
      Array(3).fill({ code: 'BUDGET_EXCEEDED', layer: 'loop', stage: 'reserve', toolId: 'metered', budget, limit }),
    );
  });

  it('gives back what a call reserved and did not use', async () => {
    on('metered', () => completion('Hello'));
    const record = await run(
      async (ctx) => {
        for (const content of 'abcdef') await ctx.callTool('metered', { messages: [{ role: 'user', content }] });
      },
      { eventType: 'TOKENS' },
    );
    expect(record).toMatchObject({ status: 'succeeded', used: { toolCalls: 6, tokens: 90, costUsd: 0.09 } });
  });
});
