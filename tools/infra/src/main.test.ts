import { execFile, spawn } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { sleep } from '#support';
import { isFree } from './ports.js';

const dir = mkdtempSync(join(tmpdir(), 'infra-'));
const infra = (command, env = {}) =>
  promisify(execFile)(process.execPath, ['dist/tools/infra/src/main.js', command], {
    env: { ...process.env, REACH_INFRA_DIR: dir, ...env },
  });
const redisPort = (stdout) => Number(/redis:.*:(\d+)/.exec(stdout)[1]);

afterAll(async () => {
  await infra('down');
  rmSync(dir, { recursive: true });
});

it('starts one set for concurrent callers, replaces a dead server, and leaves a stranger with its pid alone', async () => {
  const [first, second] = await Promise.all([infra('up'), infra('up')]);
  expect(first.stdout).toMatch(/^REACH_KAFKA_BROKERS=\S+\nREACH_REDIS_URL=\S+\nREACH_DATABASE_URL=\S+\n$/);
  expect(second.stdout).toBe(first.stdout);
  expect((first.stderr + second.stderr).match(/Started/g)).toHaveLength(1);

  const [pidFile, port] = [join(dir, 'redis', 'pid'), redisPort(first.stdout)];
  process.kill(Number(readFileSync(pidFile, 'utf8')), 'SIGKILL');
  while (!(await isFree(port))) await sleep(20);
  const squatter = createServer().listen(port, '127.0.0.1');
  const stranger = spawn('sleep', ['300']);
  try {
    writeFileSync(pidFile, String(stranger.pid));
    const moved = redisPort((await infra('up')).stdout);
    expect([moved === port, await isFree(moved)]).toEqual([false, false]);

    const redis = Number(readFileSync(pidFile, 'utf8'));
    writeFileSync(pidFile, String(stranger.pid));
    await infra('down').finally(() => process.kill(redis, 'SIGKILL'));
    expect([stranger.exitCode, stranger.signalCode]).toEqual([null, null]);
    expect(readdirSync(dir)).toEqual([]);
  } finally {
    stranger.kill();
    squatter.close();
  }
}, 180_000);

it('names the command that installs what is missing', async () => {
  await expect(infra('up', { PATH: dir })).rejects.toMatchObject({
    stdout: '',
    stderr: expect.stringMatching(/Missing .*redis-server.* Run: .*install .*redis/),
  });
});
