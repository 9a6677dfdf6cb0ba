import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Program, ROOT } from '#dev/rig';

const LIMIT_MS = 480_000;
let harness: Program;

async function chaos(args: string) {
  harness = new Program([join(ROOT, 'dist/tools/chaos/src/main.js'), '--json', ...args.split(' ')]);
  const code = await harness.exited;
  if (!harness.stdout) throw new Error(harness.stderr);
  return { code, report: JSON.parse(harness.stdout), said: harness.stderr };
}

// SIGTERM lets it take its servers down.
afterEach(() => harness.kill('SIGTERM'));

it(
  'keeps every promise through a minute with each kind of fault',
  async () => {
    const { code, report, said } = await chaos('--seed 1 --events 3000 --seconds 55 --faults 18');
    if (code !== 0) throw new Error(said);
    expect(report.violations).toEqual({
      lost: 0,
      repeated: 0,
      outOfOrder: 0,
      stuck: 0,
      unexplained: 0,
      unapproved: 0,
      overBudget: 0,
    });
    expect(Object.keys(report.faultKinds)).toHaveLength(18);
    expect(Object.keys(report.kinds)).toHaveLength(10);
    expect(report.overlapping).toBeGreaterThan(0);
    expect(report.acknowledged / report.events).toBeGreaterThan(1.08);
    expect(report.writes.guarded).toBeGreaterThan(0);
  },
  LIMIT_MS,
);

it(
  'reports repeated writes, and keeps the evidence, once the journal is switched off',
  async () => {
    const { code, report, said } = await chaos(
      '--without-journal --brokers 1 --events 200 --seconds 2 --faults 1 --only flush',
    );
    expect(existsSync(join(report.logs, 'offenders.ndjson'))).toBe(true);
    rmSync(report.logs, { recursive: true });
    expect(code).toBe(1);
    expect(report.violations.repeated).toBeGreaterThan(0);
    expect(said).toMatch(/repeated: job-\d+: its write "\w+" was applied again/);
  },
  LIMIT_MS,
);
