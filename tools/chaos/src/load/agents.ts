import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { AgentExecutor, ExecutionResult, RunContext } from '#sdk';
import { MAX_TOOL_CALLS, type Job, type JobKind, type WriteArgs } from './job.js';

type Handler = (job: Job, ctx: RunContext) => Promise<ExecutionResult>;

/** Its output is the downstream's receipt. */
async function write(
  { key, tool, part = 'only' }: Job,
  ctx: RunContext,
  args?: Partial<WriteArgs>,
): Promise<ExecutionResult> {
  const { success, data, error } = await ctx.callTool<{ receipt: number }>(tool!, { key, part, ...args });
  return { success, output: data?.receipt, error };
}

function failFirstAttempt({ flaky }: Job, { attempt }: RunContext): void {
  if (flaky && attempt === 1) throw new Error('The first attempt of this job fails.');
}

const HANDLERS: Record<Exclude<JobKind, 'plain'>, Handler> = {
  async write(job, ctx) {
    const result = await write(job, ctx);
    failFirstAttempt(job, ctx);
    return result;
  },
  async ordered(job, ctx) {
    failFirstAttempt(job, ctx);
    return write(job, ctx);
  },
  staged: (job, ctx) => write(job, ctx, { part: 'first' }),
  async emit(job, ctx) {
    return { success: true, output: await ctx.emit({ eventType: 'write', payload: { ...job, kind: 'write' } }) };
  },
  async steps(job, ctx) {
    const nonce = await ctx.step('nonce', () => randomUUID());
    const first = await write(job, ctx, { part: 'first', nonce });
    if (!first.success) return first;
    await ctx.sleep(job.ms!);
    return write(job, ctx, { part: 'second', nonce, after: first.output as number });
  },
  async long(job, ctx) {
    await delay(job.ms, undefined, { signal: ctx.signal });
    return write(job, ctx);
  },
  async spawn(job, ctx) {
    const spawns = ['left', 'right'].map((part) => ctx.spawn('writer', { ...job, kind: 'write', part }));
    return { success: true, output: await Promise.all(spawns) };
  },
  async confirm(job, ctx) {
    const result = await write(job, ctx, { approve: job.approve });
    const rejected = typeof result.error === 'object' && result.error.code === 'CONFIRMATION_REJECTED';
    return rejected ? { success: true } : result;
  },
  /** Takes no notice of a refusal, so the platform has to stop it. */
  async budget(job, ctx) {
    for (let call = 0; call < 3 * MAX_TOOL_CALLS; call++) {
      const result = await write(job, ctx, { part: `call-${call}` });
      if (typeof result.error === 'object' && result.error.retryable) return result;
    }
    return { success: true };
  },
};

function agent(name: string, tools: string[], handle: Handler): AgentExecutor {
  return { name, tools, handle: ({ payload }, ctx) => handle(payload as unknown as Job, ctx) };
}

const byKind: Handler = (job, ctx) => HANDLERS[job.kind as keyof typeof HANDLERS](job, ctx);

export default [
  agent('plain', [], async ({ key }) => ({ success: true, output: key })),
  agent('writer', ['naive', 'header'], byKind),
  agent('follower', ['header'], (job, ctx) =>
    write({ ...job, tool: 'header' }, ctx, { part: 'second', after: ctx.previous.writer as number | undefined }),
  ),
  // It declares no tools, so an open breaker costs it attempts where the others are held.
  { ...agent('planner', [], byKind), concurrency: 300 },
];
