import { readFileSync } from 'node:fs';
import pg from 'pg';
import { Sandbox, startSecureKafka, startSecurePostgres, startSecureRedis, type SecureKafka } from '#dev/infra';
import { Install, reach } from '#dev/rig';
import { documented, REDIS_LOGIN, redisUser, tlsFiles } from './support.js';

let sandbox: Sandbox;
let kafka: SecureKafka;
let install: Install;
let ledger: Record<string, string>;

const project = {
  'reach.config.json': { partitions: 2 },
  'routes.json': { routes: [{ routeId: 'all', matchWhen: {}, targets: [{ agent: 'looker' }] }] },
  'executors/looker.mjs': `export default {
    name: 'looker',
    handle: async () => ({ success: true, output: Object.keys(process.env).filter((name) => name.startsWith('REACH_')).sort() }),
  };`,
};

beforeAll(async () => {
  sandbox = await Sandbox.create();
  const [broker, redis, superuser] = await Promise.all([
    startSecureKafka(),
    startSecureRedis(sandbox, [redisUser('reach')]),
    startSecurePostgres(sandbox),
  ]);
  kafka = broker;
  const [cert, key] = [readFileSync(sandbox.certFile), readFileSync(sandbox.keyFile)];
  const admin = new pg.Client({ connectionString: superuser, ssl: { ca: cert, cert, key } });
  await admin.connect();
  await admin.query(documented('CREATE ROLE') + documented('CREATE SCHEMA')).finally(() => admin.end());
  ledger = {
    REACH_DATABASE_URL: `${superuser.replace(/\/\/.*@/, '//reach_ledger:PASSWORD@')}?sslmode=require`,
    ...tlsFiles('REACH_DATABASE', sandbox),
  };
  const servers = {
    REACH_KAFKA_BROKERS: kafka.secureAddress,
    REACH_KAFKA_SASL: 'scram-sha-512',
    REACH_KAFKA_USERNAME: kafka.username,
    REACH_KAFKA_PASSWORD: kafka.password,
    ...tlsFiles('REACH_KAFKA', kafka),
    REACH_REDIS_URL: `rediss://${REDIS_LOGIN}@${redis.address}`,
    ...tlsFiles('REACH_REDIS', sandbox),
    ...ledger,
  };
  install = await Install.create({ mode: 'kafka', project, servers, env: { REACH_NAMESPACE: 'reach' } });
}, 300_000);
afterAll(async () => {
  await install?.close();
  await Promise.all([kafka?.down(), sandbox.down()]);
});

it('migrates with the ledger login alone, and again', async () => {
  const first = await reach(['migrate'], { env: ledger });
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining('"reach" is up to date') });
  expect(await reach(['migrate'], { env: ledger })).toEqual(first);
});

it.each([
  ['no URL', () => ({ REACH_DATABASE_URL: '' }), 'Set REACH_DATABASE_URL'],
  ['an unknown authority', () => ({ REACH_DATABASE_CA_FILE: kafka.certFile }), 'self-signed certificate'],
  ['a wrong password', () => ({ REACH_DATABASE_URL: ledger.REACH_DATABASE_URL.replace('PASSWORD', 'x') }), 'password'],
  ['TLS off', () => ({ REACH_DATABASE_URL: ledger.REACH_DATABASE_URL.replace('require', 'disable') }), 'conflicts'],
])('does not migrate with %s', async (_what, change, cause) => {
  const { code, stderr } = await reach(['migrate'], { env: { ...ledger, ...change() } });
  expect([code, stderr.trim().split('\n').at(-1)]).toEqual([1, expect.stringContaining(cause)]);
});

it('handles an event over TLS with SCRAM, and shows the executor no secret', async () => {
  await install.add();
  const { status, runs } = await install.api.run({ eventType: 'LOOK' });
  expect([status, runs[0].output]).toEqual([
    'succeeded',
    ['REACH_KAFKA_BROKERS', 'REACH_KAFKA_SASL', 'REACH_NAMESPACE'],
  ]);
  expect((await install.api.get('/readyz')).body.checks).toMatchObject({ bus: true, hotState: true, ledger: true });
  expect(install.logs).not.toContain(kafka.password);
  await install.killAll();
}, 120_000);

it('logs in with PLAIN', async () => {
  const host = await install.add('executor-host', { env: { REACH_KAFKA_SASL: 'plain' } });
  expect((await fetch(`${host.url}/readyz`)).status).toBe(200);
  await host.kill();
}, 120_000);

it.each([
  ['password', () => ({ REACH_KAFKA_PASSWORD: 'wrong' }), 'authentication failed'],
  ['authority', () => ({ REACH_KAFKA_CA_FILE: sandbox.certFile }), 'self-signed certificate'],
])('stays unready with the wrong Kafka %s, and says why', async (_what, change, cause) => {
  const host = await install.spawn('executor-host', { env: change() });
  await host.printed(new RegExp(`${cause}.*Cannot reach Kafka`, 'i'));
  await host.printed(/Listening/);
  expect((await fetch(`${host.url}/readyz`)).status).toBe(503);
  await host.kill();
});
