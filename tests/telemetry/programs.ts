import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { deployProgram, userFolder } from '#dev/infra';
import { ROOT } from '#dev/rig';

const run = promisify(execFile);

/** The first build takes over a minute of CPU; Go's cache makes the later ones free. */
export async function buildCollector() {
  const program = join(userFolder(), 'collector');
  const env = { ...process.env, CGO_ENABLED: '0' };
  await run(await deployProgram('go'), ['build', '-buildvcs=false', '-o', program], {
    cwd: join(ROOT, 'tests/telemetry/collector'),
    env,
  });
  return program;
}

/** The one on the PATH, or else Debian's. That is only unpacked, since installing the package starts a server. */
async function findPromtool() {
  const unpacked = join(userFolder(), 'promtool');
  if (existsSync(unpacked)) return unpacked;
  if (await run('promtool', ['--version']).catch(() => false)) return 'promtool';
  const cwd = mkdtempSync(`${unpacked}-`);
  const fetch = 'apt-get download promtool || apt-get download prometheus';
  await run('sh', ['-c', `(${fetch} || (apt-get update && (${fetch}))) && dpkg -x *.deb .`], { cwd });
  renameSync(join(cwd, 'usr/bin/promtool'), unpacked);
  rmSync(cwd, { recursive: true });
  return unpacked;
}

/** Rejects, with what it printed, if it finds a fault. */
export async function promtool(args: string[], input?: string) {
  const running = run(await findPromtool(), args, { cwd: join(ROOT, 'ops') });
  running.child.stdin!.end(input);
  return (await running).stdout;
}
