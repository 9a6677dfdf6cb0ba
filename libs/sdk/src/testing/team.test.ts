import { runExecutor } from '../testing.js';

it('fakes the directory and delegation', async () => {
  const boss = {
    name: 'boss',
    async handle(_event, ctx) {
      const free = await ctx.directory.find({ capability: 'sort', hasRoom: true });
      const sorted = await ctx.delegate({ capabilities: ['sort'], payload: { list: [2, 1] } });
      await ctx.directory.rate(sorted.taskId, 1);
      const { error } = await ctx.delegate({ capabilities: ['fly'] });
      return { success: true, output: [free.map(({ agent }) => agent), sorted.output, error.code] };
    },
  };
  const run = await runExecutor(
    boss,
    { eventType: 'A' },
    {
      directory: [
        { agent: 'a', capabilities: ['sort'] },
        { agent: 'b', capabilities: ['sort'], room: 0 },
        { agent: 'c' },
      ],
      capabilities: { sort: ({ list }) => ({ success: true, output: list.toSorted() }) },
    },
  );
  expect(run).toMatchObject({ output: [['a'], [1, 2], 'NO_TAKER'], ratings: [{ taskId: 'task-1', score: 1 }] });
  expect(run.delegated).toHaveLength(2);
});
