import { appendFileSync, existsSync } from 'node:fs';

const never = () => new Promise(() => undefined);
const done = (output) => ({ success: true, output });

/** Notes each call of `handle` in a file, which no fence or journal stands before. */
const agent = (name, capabilities, { profile, handle = () => done(name), ...rest } = {}) => ({
  name,
  concurrency: 4,
  profile: { capabilities, ...profile },
  async handle(event, ctx) {
    if (event.payload.tally) appendFileSync(event.payload.tally, `${event.eventId}\n`);
    return handle(event, ctx);
  },
  ...rest,
});

const charging = (name, result) =>
  agent(name, ['charge'], {
    profile: { preferredTasks: result.success ? [] : ['charge'] },
    async handle(event, ctx) {
      await ctx.callTool('charge', { order: event.eventId });
      return result;
    },
  });

const refund = (event, ctx) => ctx.callTool('refund', { order: event.eventId });

export default [
  ...[1, 2, 3, 4, 5, 6, 7, 8].map((number) => agent(`crowd-${number}`, ['crowd'])),
  ...['a', 'b', 'c'].map((letter) => agent(`twin-${letter}`, ['rotate'])),
  agent('steady', ['sort']),
  agent('broken', ['sort', 'doomed'], {
    profile: { preferredTasks: ['sort'] },
    handle: ({ payload }) => ({ success: false, error: payload.pin ? `Wrong: ${payload.pin}` : 'The disk is full.' }),
  }),
  agent('mute', ['listen'], { profile: { preferredTasks: ['listen'] }, bid: never }),
  agent('ponderer', ['silence', 'ponder'], {
    bid({ payload: { asked, go } }) {
      if (asked) appendFileSync(asked, 'asked');
      return (go && existsSync(go)) || never();
    },
  }),
  agent('keen', ['listen']),
  agent('picky', ['choose'], {
    async bid({ payload }, ctx) {
      if (payload.emit) await ctx.emit({ eventType: 'NOTHING' });
      if (payload.pin) return { accept: false, reason: `Wrong: ${payload.pin}` };
      const [self] = await ctx.directory.find({ capability: ctx.task.capabilities[0] });
      return payload.wanted ? true : { accept: false, reason: `${self.agent} does not want it` };
    },
  }),
  agent('archivist', ['archive', 'compress', 'restore'], {
    profile: { role: 'documents', ownedResources: ['docs'] },
    handle: ({ payload }, { task }) => ({
      ...done(task),
      resourceChanges: task.resources.map((resource) => ({
        resource,
        change: payload.pin ? `Wrong: ${payload.pin}` : 'archived',
      })),
    }),
  }),
  agent('temp', ['archive'], { profile: { role: 'documents' } }),
  charging('till-a', { success: false, error: 'It fell over after charging.' }),
  charging('till-b', done()),
  agent('outsider', ['refund', 'barred'], { profile: { preferredTasks: ['refund'] }, handle: refund }),
  agent('cashier', ['refund'], { handle: refund }),
  agent('auditor', ['audit'], {
    profile: { preferredTasks: ['audit'] },
    handle: async (event, ctx) => ({ success: false, output: await ctx.callTool('audit', { order: event.eventId }) }),
  }),
  agent('intern', ['audit'], {
    handle: async (event, ctx) => done(await ctx.callTool('audit', { order: event.eventId })),
  }),
  agent('mortal', ['survive', 'lonely'], {
    concurrency: 1,
    handle: ({ payload }) => (payload.pid === process.pid ? never() : done('mortal')),
  }),
  agent('careful', ['edit'], {
    profile: { ownedResources: ['drafts'] },
    async bid(_event, ctx) {
      const [target] = ctx.task.resources;
      const [conflict] = await ctx.conflicts(target);
      const { reasons } = await ctx.memory.failedBefore({ action: 'edit', target });
      const reason = conflict ? `${conflict.agent} has it` : reasons[0]?.reason;
      return { accept: reason === undefined, reason };
    },
    async handle({ payload }, ctx) {
      await ctx.claim(ctx.task.resources);
      return payload.hold ? never() : { success: false, error: 'It is locked.' };
    },
  }),
  agent('heir', ['survive']),
  {
    name: 'boss',
    async handle({ payload }, ctx) {
      const owners = await ctx.directory.find({ resource: 'docs/2027/a.txt', hasRoom: true });
      const result = await ctx.delegate(payload.task);
      if (!result.success) return done({ result });
      await ctx.directory.rate(result.taskId, 0.8);
      await ctx.directory.rate(result.taskId, 0);
      const refusal = await ctx.directory.rate(payload.othersTask ?? 'none', 0).catch(({ code }) => code);
      return done({ owners: owners.map(({ agent }) => agent), result, refusal });
    },
  },
];
