// `npm run image`: builds both Dockerfiles with buildah, which needs no engine, and sends the result an event.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Api, reach, until } from '#dev/rig';
import { AUTHORITIES, writeLocalBase } from './local-base.js';
import { freePort, HOST } from './ports.js';
import { ensurePrograms, run } from './programs.js';

const dir = mkdtempSync(join(tmpdir(), 'reach-image-'));
const STORE = ['--root', join(dir, 'store'), '--runroot', join(dir, 'run')];
const CHROOT = ['--isolation', 'chroot'];

const buildah = async (...args: string[]): Promise<string> => (await run('buildah', [...STORE, ...args])).stdout.trim();

function build(file: string, tag: string, ...rest: string[]): void {
  const args = ['build', ...CHROOT, '--pull-never', '-f', file, '--ignorefile', `${file}.dockerignore`, '-t', tag];
  assert.equal(spawnSync('buildah', [...STORE, ...args, ...rest], { stdio: 'inherit' }).status, 0, `${file} failed`);
}

async function buildImages(): Promise<void> {
  const [root, project] = [join(dir, 'base'), join(dir, 'project')];
  await writeLocalBase(root);
  const base = await buildah('from', 'scratch');
  await buildah('copy', base, root, '/');
  const env = ['PATH=/usr/local/bin:/usr/bin', `NODE_EXTRA_CA_CERTS=${AUTHORITIES}`, 'npm_config_prefer_offline=true'];
  await buildah('config', ...env.flatMap((one) => ['--env', one]), base);
  await buildah('commit', '--rm', base, 'base');
  const cache = (await run('npm', ['config', 'get', 'cache'])).stdout.trim();
  build('docker/Dockerfile', 'agent-reach', '--build-arg', 'BASE=localhost/base', '-v', `${cache}:/root/.npm`, '.');
  assert.equal((await reach(['init', project])).code, 0);
  build('docker/project.Dockerfile', 'team', '--build-arg', 'REACH=localhost/agent-reach', project);
}

async function handleAnEvent(): Promise<void> {
  const container = await buildah('from', '--pull-never', 'localhost/team');
  const { config } = JSON.parse(await buildah('inspect', container)).OCIv1;
  const uid = await buildah('run', ...CHROOT, container, '--', 'node', '-p', 'process.getuid()');
  assert.equal(uid, '10001');

  const port = await freePort();
  const api = new Api(`http://${HOST}:${port}`, randomBytes(16).toString('hex'));
  const env = [`REACH_HOST=${HOST}`, `REACH_PORT=${port}`, `REACH_ADMIN_KEY=${api.key}`].flatMap((one) => [
    '--env',
    one,
  ]);
  const args = ['run', ...CHROOT, ...env, container, '--', ...config.Entrypoint, ...config.Cmd];
  const child = spawn('buildah', [...STORE, ...args], { stdio: ['ignore', 'inherit', 'inherit'] });
  const exited = once(child, 'exit');
  try {
    const isReady = async (): Promise<boolean> => (await api.get('/readyz').catch(() => undefined))?.status === 200;
    await until('the container to be ready', isReady, 240_000);
    const { status } = await api.ended(await api.send({ eventType: 'HELLO', payload: { name: 'image' } }));
    assert.equal(status, 'succeeded');
    assert.match((await api.get('/')).text, /<script /);
    console.log(`The image handled an event and served the console as user ${uid}.`);
  } finally {
    child.kill('SIGTERM');
    await exited;
  }
}

try {
  await ensurePrograms(['buildah']);
  await buildImages();
  await handleAnEvent();
} finally {
  await buildah('rm', '--all');
  rmSync(dir, { recursive: true, force: true });
}
