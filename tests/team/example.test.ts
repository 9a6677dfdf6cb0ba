import { join } from 'node:path';
import { Program, ROOT } from '#dev/rig';

async function example(...args: string[]) {
  const program = new Program([join(ROOT, 'examples/team/start.mjs'), ...args]);
  return { code: await program.exited, stdout: program.stdout, stderr: program.stderr };
}

describe('the team example', () => {
  it('completes every job despite the failing agent, and corrupts no file', async () => {
    const { code, stdout } = await example('--jobs', '60', '--think-ms', '5', '--json');
    expect(code).toBe(0);
    const { results, messages, failures } = JSON.parse(stdout);
    expect(results[0]).toMatchObject({ way: 'team', completed: 60 });
    for (const fixed of results.slice(1)) expect(fixed.completed).toBe(60 - fixed.givenToFailing);
    expect(results.map(({ corruptedFiles }) => corruptedFiles)).toEqual([0, 0, 0]);
    expect(messages.awards).toBeGreaterThan(60);
    expect(messages.invitations).toBeLessThan(messages.ifBroadcast);
    expect(failures.reasons).toMatchObject([{ agents: ['logs-2'], reason: 'EXECUTOR_FAILED: Its parser is broken.' }]);
  }, 120_000);

  it('would notice a lost note or a torn file', async () => {
    const { isSound, sealed } = await import('../../examples/team/files.mjs');
    const text = sealed(['a line', '# job 1: 2 words']);
    expect([isSound(text, [1]), isSound(text, [1, 2]), isSound(text, []), isSound(text.slice(1), [1])]).toEqual([
      true,
      false,
      false,
      false,
    ]);
  });

  it('refuses a size that is no number', async () => {
    expect(await example('--jobs', 'many')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--jobs must be'),
    });
  });
});
