import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { readEnvironment } from '#config';
import { deployProgram } from '#dev/infra';
import { ROOT, TIERS } from '#dev/rig';

const ENV = { REACH_PROJECT: '/srv/project', REACH_ADMIN_KEY: 'key', POSTGRES_PASSWORD: 'password' };

async function config(env: NodeJS.ProcessEnv) {
  const args = ['-f', 'docker/compose.yaml', 'config', '--format', 'json'];
  return JSON.parse(
    (await promisify(execFile)(await deployProgram('docker-compose'), args, { cwd: ROOT, env })).stdout,
  );
}

beforeAll(() => deployProgram('docker-compose'), 300_000);

it('runs each tier, and keeps executors from the ledger and the outside', async () => {
  const { services, networks } = await config(ENV);
  for (const tier of TIERS) {
    const { servers, adminKey } = readEnvironment(services[tier].environment, { dir: '.' });
    expect(services[tier].command).toEqual(['start', tier]);
    expect([!!servers!.databaseUrl, !!adminKey]).toEqual([tier !== 'executor-host', tier === 'gateway']);
  }
  const networksOf = (name: string) => Object.keys(services[name].networks);
  expect([networksOf('executor-host'), networksOf('postgres'), networks.bus.internal]).toEqual([
    ['bus'],
    ['ledger'],
    true,
  ]);
});

it('has no default key', async () => {
  await expect(config({ ...ENV, REACH_ADMIN_KEY: '' })).rejects.toThrow('openssl rand -hex 32');
});
