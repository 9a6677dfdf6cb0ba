import { spawn, spawnSync } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError, sleep } from '#support';
import { isFree } from './ports.js';

export interface Command {
  program: string;
  /** One of them must be a path inside the server's folder: that is how its process is recognised. */
  args: string[];
  user?: { uid: number; gid: number };
}

export interface Recipe {
  /** Writes the settings, and creates the data if there is none. */
  prepare(): Promise<Command>;
  answers(): Promise<boolean>;
}

const START_LIMIT_MS = 120_000;
/** A process cannot pass these on to its children, which in PostgreSQL do all the work. */
const UNCATCHABLE = ['SIGKILL', 'SIGSTOP', 'SIGCONT'];

const ps = (...args: string[]): string => spawnSync('ps', args, { encoding: 'utf8' }).stdout ?? '';

/** One server process, which outlives whoever started it. */
export class Server {
  constructor(
    readonly name: string,
    /** Where it listens, whatever it advertises. */
    readonly port: number,
    readonly dir: string,
    private readonly recipe: Recipe,
  ) {}

  /** Undefined unless it is running. A recorded pid that now belongs to another program does not count. */
  get pid(): number | undefined {
    const file = join(this.dir, 'pid');
    const pid = existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0;
    return pid > 0 && ps('-ww', '-o', 'args=', '-p', String(pid)).includes(`${this.dir}/`) ? pid : undefined;
  }

  /** Starts it on the same data and port unless it is running, and resolves once it answers. */
  async start(): Promise<void> {
    const deadline = Date.now() + START_LIMIT_MS;
    // A killed server's children and file locks can linger for a moment, so an early exit is tried again.
    for (let launches = 0; Date.now() < deadline; await sleep(150)) {
      if (this.pid) {
        if (await this.recipe.answers()) return;
      } else if (launches++ < 3) await this.launch();
      else break;
    }
    const tail = readFileSync(join(this.dir, 'log'), 'utf8').slice(-2000);
    throw new SetupError(`${this.name} did not start on port ${this.port}. Its log ends:\n${tail}`);
  }

  /** Resolves once it has gone, or at once for SIGSTOP and SIGCONT. Does nothing if it is not running. */
  async kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    if (!this.signal(signal) || signal === 'SIGSTOP' || signal === 'SIGCONT') return;
    while (this.pid) await sleep(25);
    for (let tries = 0; tries < 200 && !(await isFree(this.port)); tries++) await sleep(25);
  }

  /** Whether there was a process to signal. */
  signal(signal: NodeJS.Signals): boolean {
    const { pid } = this;
    if (!pid) return false;
    const rows = UNCATCHABLE.includes(signal) ? ps('-A', '-o', 'pid=', '-o', 'ppid=').matchAll(/(\d+) +(\d+)/g) : [];
    const children = [...rows].filter((row) => Number(row[2]) === pid).map((row) => Number(row[1]));
    for (const target of [pid, ...children]) {
      try {
        process.kill(target, signal);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
      }
    }
    return true;
  }

  private async launch(): Promise<void> {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    const { program, args, user } = await this.recipe.prepare();
    const output = openSync(join(this.dir, 'log'), 'a');
    const child = spawn(program, args, { cwd: this.dir, detached: true, stdio: ['ignore', output, output], ...user });
    writeFileSync(join(this.dir, 'pid'), String(child.pid));
    closeSync(output);
    child.unref();
    await new Promise((resolve, reject) => child.once('spawn', resolve).once('error', reject));
  }
}
