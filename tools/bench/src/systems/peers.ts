import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '#dev/infra';
import { ROOT, until } from '#dev/rig';
import { SOURCE_TOPIC } from '../load/feeds.js';
import type { Processes } from '../usage.js';
import type { Ground, System, SystemName, Workload } from './system.js';

export const PEERS = join(ROOT, 'tools/bench/peers');
/** pg-boss needs Node 22, and no peer should run on an older Node than we do. */
const NODE =
  parseInt(process.versions.node) >= 22
    ? process.execPath
    : join(PEERS, `node_modules/node-linux-${process.arch}/bin/node`);

export function installPeers(): void {
  if (existsSync(join(PEERS, 'node_modules/.package-lock.json'))) return;
  console.error('Installing the peers');
  execFileSync('npm', ['ci', '--ignore-scripts', '--loglevel=error'], { cwd: PEERS, stdio: ['ignore', 2, 2] });
}

/** A peer's processes. They inherit no variable, so none can turn on a connection to the outside. */
export class PeerPrograms {
  readonly processes: Processes = {};
  output = '';

  constructor(private readonly ground: Ground) {}

  spawn(name: string, [program, ...args]: string[], env: NodeJS.ProcessEnv): ChildProcess {
    const child = spawn(program!, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    const closed = once(child, 'close');
    const kill = (): boolean => child.kill('SIGKILL');
    process.once('exit', kill);
    this.ground.defer(() => (kill(), process.off('exit', kill), closed));
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (bytes: Buffer) => (this.output = (this.output + String(bytes)).slice(-20_000)));
    this.processes[name] = [child.pid!];
    return child;
  }

  async untilReady(child: ChildProcess, isReady: () => unknown): Promise<void> {
    await until(
      () => `a peer to start. It said:\n${this.output}`,
      () => (child.exitCode === null ? isReady() : Promise.reject(new Error(`A peer exited:\n${this.output}`))),
      120_000,
    );
  }

  /** Starts the peer's program, which serves `inside/peer.ts`, once for each role. */
  async start(
    name: SystemName,
    workload: Workload,
    roles: string[],
    more = {},
  ): Promise<{ port: number; key: string }> {
    const [port, key] = [await freePort(), randomUUID()];
    const own = { BENCH_PORT: String(port), BENCH_KEY: key, BENCH_WORKLOAD: workload, BENCH_TOPIC: SOURCE_TOPIC };
    const env = { ...this.ground.infra.env, ...this.ground.env, ...own, ...more, NODE_ENV: 'production' };
    for (const role of roles) {
      const child = this.spawn(role, [NODE, join(PEERS, `${name}.js`), role], env);
      let ready = false;
      child.stdout!.on('data', (bytes: Buffer) => (ready ||= /^ready$/m.test(String(bytes))));
      await this.untilReady(child, () => ready);
    }
    return { port, key };
  }
}

/** A peer that is a library behind our HTTP front. */
export async function startPeer(name: SystemName, ground: Ground, workload: Workload): Promise<System> {
  const programs = new PeerPrograms(ground);
  const { port, key } = await programs.start(name, workload, name === 'bullmq' ? ['api', 'worker'] : ['app']);
  const authorization = `authorization: Bearer ${key}\r\n`;
  const recorded = async (keys?: string[]): Promise<number> => {
    const request = { method: 'POST', headers: { authorization: `Bearer ${key}` }, body: JSON.stringify({ keys }) };
    const response = await fetch(`http://127.0.0.1:${port}/recorded`, request);
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as number;
  };
  return {
    processes: () => programs.processes,
    door: (kind) => ({ port, path: kind === 'one' ? '/events' : '/batch', headers: () => authorization }),
    hasRecorded: async (keys) => (await recorded(keys)) === keys.length,
    recorded,
    logs: () => programs.output,
  };
}
