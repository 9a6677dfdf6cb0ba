import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import type { QueryRunner } from 'typeorm';
import { sleep } from '#support';

export async function until(condition: () => unknown, limitMs = 40_000) {
  for (const deadline = Date.now() + limitMs; !(await condition()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`Never true: ${condition}`);
  }
}

/** A folder that is removed after the file's tests. */
export function tempFolder() {
  const dir = mkdtempSync(join(tmpdir(), 'reach-state-'));
  afterAll(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Runs a script in a process of its own, with the built library as `state`. */
export function runScript(script: string) {
  const built = pathToFileURL(join(__dirname, '../../../../dist/libs/state/src/index.js'));
  const child = spawn(process.execPath, ['--input-type=module', '-e', `import * as state from '${built}'; ${script}`], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const lines: string[] = [];
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  const closed = once(child, 'close');
  return { pid: child.pid, lines, closed, kill: () => (child.kill('SIGKILL'), closed) };
}

export class Notes1700000000000 {
  async up(runner: QueryRunner) {
    await runner.query('CREATE TABLE notes (id bigint PRIMARY KEY, body text); CREATE INDEX ON notes (length(body))');
  }
  async down() {}
}

export class Tags1700000000001 {
  async up(runner: QueryRunner) {
    await runner.query('CREATE TABLE tags (name text)');
  }
  async down() {}
}
