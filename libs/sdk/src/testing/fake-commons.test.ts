import { runExecutor } from './run.js';

it('gives an executor under test shared memory and claims', async () => {
  const run = await runExecutor(
    {
      name: 'archiver',
      async handle(_event, { memory, claim }) {
        const { reasons } = await memory.failedBefore({ action: 'archive' });
        const token = await claim('logs/a', ({ token }) => token);
        await memory.record({ kind: 'completion', action: 'archive' });
        const { completedSince } = await memory.failedBefore({ action: 'archive' });
        return { success: true, output: [reasons[0]!.reason, token, completedSince] };
      },
    },
    { eventType: 'A' },
    { memory: [{ kind: 'failure', action: 'archive', reason: 'disk full' }] },
  );
  expect(run).toMatchObject({
    output: ['disk full', 1, true],
    claims: [[{ resource: 'logs/a', mode: 'exclusive' }]],
    recorded: [{ kind: 'completion', agent: 'archiver' }],
  });
});
