// Restate's server calls GitHub at start whatever its settings, so it runs only where nothing can leave.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { SetupError } from '#support';
import { PEERS } from './peers.js';

/** /run is hidden because the sockets of nscd and systemd-resolved, which live there, cross network namespaces. */
const ENTER = 'mount --bind "$0" /etc/resolv.conf && mount -n -t tmpfs none /run && ip link set lo up && exec "$@"';
const UNSHARE = [
  ...(process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps']),
  ...['--net', '--mount', 'sh', '-c', ENTER, join(PEERS, 'resolv.conf')],
];

export function assertIsolated(): void {
  const interfaces = readFileSync('/proc/net/dev', 'utf8').match(/[^\s:]+(?=:)/g);
  if (interfaces?.join() !== 'lo' || readdirSync('/run').length > 0)
    throw new SetupError('Restate may start only in a network namespace that has nothing but loopback.');
}

/** Undefined where such a namespace can be had. */
export function whyNotIsolated(): string | undefined {
  const check = `(await import('${import.meta.url}')).assertIsolated()`;
  const args = [...UNSHARE, process.execPath, '--input-type=module', '-e', check];
  const { status, error, stderr } = spawnSync('unshare', args, { encoding: 'utf8' });
  return status === 0 ? undefined : (error?.message ?? /^\w*Error: .*/m.exec(stderr)?.[0] ?? stderr.trim());
}

/** Runs a Node program in such a namespace, and returns what it printed. */
export async function runIsolated(args: string[]): Promise<string> {
  const child = spawn('unshare', [...UNSHARE, process.execPath, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  const stop = (): boolean => child.kill();
  process.once('exit', stop);
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  process.off('exit', stop);
  if (child.exitCode !== 0) throw new Error('The run in the network namespace failed.');
  return output;
}
