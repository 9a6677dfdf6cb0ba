import { spawn, type ChildProcess } from 'node:child_process';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { until } from './until.js';

export const ROOT = dirname(createRequire(import.meta.url).resolve('agent-reach/package.json'));
export const REACH = join(ROOT, 'dist/apps/cli/src/main.js');
const MAX_KEPT_OUTPUT = 2 ** 21;

const running = new Set<ChildProcess>();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** A Node program of ours in a process of its own, which does not outlive this one. */
export class Program {
  stdout = '';
  stderr = '';
  /** The exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>;
  hasExited = false;
  readonly child: ChildProcess;

  constructor(args: readonly string[], { env = {}, cwd }: { env?: NodeJS.ProcessEnv; cwd?: string } = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('REACH_'));
    this.child = spawn(process.execPath, args, { cwd, env: { ...Object.fromEntries(inherited), ...env } });
    running.add(this.child);
    for (const stream of ['stdout', 'stderr'] as const) {
      this.child[stream]!.setEncoding('utf8').on('data', (text: string) => {
        this[stream] =
          this[stream].length > 2 * MAX_KEPT_OUTPUT ? this[stream].slice(-MAX_KEPT_OUTPUT) + text : this[stream] + text;
      });
    }
    this.exited = new Promise((resolve) =>
      this.child.once('close', (code, signal) => {
        running.delete(this.child);
        this.hasExited = true;
        resolve(code ?? signal!);
      }),
    );
  }

  get pid(): number {
    return this.child.pid!;
  }

  /** Waits for a match in its output, and fails at once if it exits first. */
  printed(pattern: RegExp, limitMs = 60_000): Promise<RegExpExecArray> {
    const said = (): string => `${pattern}. It said:\n${this.stdout.slice(-2000)}${this.stderr.slice(-4000)}`;
    const look = (): RegExpExecArray | null => {
      const match = pattern.exec(this.stdout) ?? pattern.exec(this.stderr);
      if (!match && this.hasExited) throw new Error(`The program exited before printing ${said()}`);
      return match;
    };
    return until(said, look, limitMs);
  }

  signal(signal: NodeJS.Signals): void {
    this.child.kill(signal);
  }

  kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | string> {
    this.signal(signal);
    return this.exited;
  }
}

/** Runs the built `reach` command to its end. */
export async function reach(
  args: readonly string[],
  options?: ConstructorParameters<typeof Program>[1],
): Promise<{ code: number | string; stdout: string; stderr: string }> {
  const program = new Program([REACH, ...args], options);
  program.child.stdin!.end();
  return { code: await program.exited, stdout: program.stdout, stderr: program.stderr };
}
