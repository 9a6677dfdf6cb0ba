import { join } from 'node:path';
import { Program, ROOT } from '#dev/rig';

const bench = (args: string) => new Program([join(ROOT, 'dist/tools/bench/src/main.js'), ...args.split(' ')]);

it('runs a workload on the built program, and prints its line', async () => {
  const program = bench('--json --systems reach-embedded --workloads bulk --seconds 0.1 --runs 1');
  expect([await program.exited, program.stderr]).toEqual([0, expect.not.stringContaining('FAILED')]);
  const line = JSON.parse(program.stdout);
  expect(line).toMatchObject({ system: 'reach-embedded', workload: 'bulk', p50Ms: null, p99Ms: null });
  for (const figure of ['eventsPerSec', 'cpuUsPerEvent', 'pssMb']) expect(line[figure]).toBeGreaterThan(0);
}, 240_000);

it('names a system that it does not know', async () => {
  const program = bench('--systems reach,celery');
  expect(await program.exited).toBe(1);
  expect(program.stderr).toContain('"celery" is not one of');
});
