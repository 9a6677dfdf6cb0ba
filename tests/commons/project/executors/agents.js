/** Tells the test's server, which may keep it waiting. */
const visit = async (path, body) =>
  (await fetch(process.env.DOWNSTREAM + path, { method: 'POST', body: JSON.stringify(body) })).json();

/** Follows the plan in its payload: `via` names the agents that the task passes through first. */
async function claimer({ payload }, ctx) {
  const { name, via = [], resources, then } = payload;
  if (via.length > 0) {
    await ctx.emit({ eventType: via[0], payload: { ...payload, via: via.slice(1) }, correlationId: payload.joins });
    return { success: true };
  }
  const work = async ({ token }) => {
    const { fail } = await visit('/work', { name, token, pid: process.pid });
    if (fail) throw new Error('It went wrong.');
    return token;
  };
  if (payload.scoped) {
    const token = await ctx.claim(resources, work);
    await ctx.sleep(1);
    if (then) await ctx.claim(then, work);
    await visit('/work', { name: `${name} after` });
    return { success: true, output: token };
  }
  if (!resources) return { success: true, output: await ctx.spawn('b', payload.child) };
  const claim = await ctx.claim(resources);
  if (payload.emits) await ctx.emit({ eventType: 'c', payload: payload.emits });
  if (payload.awaits) await ctx.waitForEvent({ eventType: 'GO', bizKey: payload.awaits });
  if (payload.child) return { success: true, output: await ctx.spawn('b', payload.child) };
  return { success: true, output: await work(claim) };
}

export default [
  { name: 'a', handle: claimer },
  { name: 'b', handle: claimer },
  { name: 'c', handle: claimer },
  { name: 'single', concurrency: 1, handle: claimer },
  { name: 'keeper', profile: { role: 'logs', capabilities: ['keep'], ownedResources: ['owned'] }, handle: claimer },
  {
    name: 'wary',
    profile: { role: 'logs', capabilities: ['zip'] },
    async bid({ payload: { target } }, { memory, conflicts }) {
      const [{ last }, [conflict]] = await Promise.all([memory.failedBefore({ target }), conflicts(target)]);
      const reason = last?.reason ?? (conflict && `${conflict.agent} has it`);
      return { accept: !reason, reason };
    },
    handle: claimer,
  },
  {
    name: 'asker',
    async handle({ payload: { method, input } }, { memory, conflicts }) {
      return { success: true, output: await { ...memory, conflicts }[method](input) };
    },
  },
  {
    name: 'diarist',
    async handle({ payload: { target, related } }, ctx) {
      const before = await ctx.memory.query({ target });
      const reason = `attempt ${ctx.attempt}`;
      await ctx.memory.record({ kind: 'failure', action: 'zip', target, reason, related, detail: { pin: '7394' } });
      await visit('/diary', { target, before: before.length });
      await ctx.sleep(1);
      if (ctx.attempt === 1) throw new Error('Once more.');
      const { links } = await ctx.memory.chain();
      return { success: true, output: { report: await ctx.memory.failedBefore({ action: 'zip', target }), links } };
    },
  },
];
