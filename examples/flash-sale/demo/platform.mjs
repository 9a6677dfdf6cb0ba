import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

/** `reach start` on this project, in a process of its own so that it can be killed. */
export class Platform {
  #child;

  constructor({ port, data, env }) {
    this.url = `http://127.0.0.1:${port}`;
    this.args = [
      here('../../../dist/apps/cli/src/main.js'),
      'start',
      '--dir',
      here('..'),
      '--data',
      data,
      '--port',
      port,
    ];
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('REACH_'));
    this.env = { ...Object.fromEntries(inherited), REACH_LOG_LEVEL: process.env.REACH_LOG_LEVEL ?? 'error', ...env };
    // Before its servers go, whose loss it would report.
    process.prependListener('exit', () => this.#child?.kill('SIGKILL'));
  }

  async start() {
    const child = spawn(process.execPath, this.args, { env: this.env, stdio: ['ignore', 'ignore', 'inherit'] });
    this.#child = child;
    while (!(await fetch(`${this.url}/readyz`).catch(() => undefined))?.ok) {
      this.checkRunning();
      await sleep(100);
    }
  }

  checkRunning() {
    const end = this.#child.exitCode ?? this.#child.signalCode;
    if (end !== null) throw new Error(`The platform ended with ${end}.`);
  }

  async kill() {
    if (this.#child?.kill('SIGKILL')) await once(this.#child, 'exit');
  }
}
