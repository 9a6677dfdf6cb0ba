import { readFileSync } from 'node:fs';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { openKafkaClient } from '#bus';
import { Sandbox, startSecureKafka, startSecurePostgres, startSecureRedis, type SecureKafka } from '#dev/infra';
import { Downstream, Install, reach, TIERS, until } from '#dev/rig';
import { executorOf } from '../remote/support.js';
import { createTopics, eventsOf, kcat, untilStatus } from '../triggers/fixture.js';
import { aclOf, documentedAcls } from './acls.js';
import { documented, REDIS_LOGIN, redisUser, tlsFiles } from './support.js';

let sandbox: Sandbox;
let kafka: SecureKafka;
let install: Install;
let shop: Downstream;
let ledger: Record<string, string>;

const projectFor = (url: string) => ({
  'reach.config.json': {
    partitions: 2,
    team: { bidMs: 30_000 },
    agents: { away: { remote: true } },
    triggers: [{ triggerId: 'theirs', type: 'kafka', topic: 'theirs' }],
  },
  'routes.json': {
    routes: [
      ...['busy', 'away'].map((agent) => ({ routeId: agent, matchWhen: { eventType: agent }, targets: [{ agent }] })),
      { routeId: 'offered', matchWhen: { eventType: 'offered' }, targets: [{ capability: 'look' }] },
      { routeId: 'rest', matchWhen: {}, targets: [{ agent: 'looker' }] },
    ],
  },
  'tools.json': { tools: [{ toolId: 'write', type: 'http', method: 'POST', endpoint: url }] },
  'executors/agents.mjs': `export default [
    {
      name: 'looker',
      profile: { capabilities: ['look'] },
      bid: () => true,
      handle: async () => ({ success: true, output: Object.keys(process.env).filter((name) => name.startsWith('REACH_')).sort() }),
    },
    {
      name: 'busy',
      async handle(_event, ctx) {
        await ctx.stream('working');
        await ctx.callTool('write', {});
        await ctx.emit({ eventType: 'LOOK' });
        // Long enough to take a lease and send heartbeats.
        await ctx.step('slow', () => new Promise((go) => setTimeout(go, 1500)));
        await ctx.sleep(10);
        return ctx.spawn('looker', {});
      },
    },
  ];`,
});

beforeAll(async () => {
  sandbox = await Sandbox.create();
  shop = await Downstream.start();
  const [broker, redis, superuser] = await Promise.all([
    startSecureKafka(TIERS),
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
  install = await Install.create({
    mode: 'kafka',
    project: projectFor(shop.url),
    servers,
    env: { REACH_NAMESPACE: 'reach' },
  });
}, 300_000);
afterAll(async () => {
  shop?.close();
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

describe("with the manual's Kafka ACLs", () => {
  const { AclOperationTypes, AclResourceTypes } = kafkajs;

  beforeAll(async () => {
    const acl = [
      ...TIERS.flatMap((tier) => documentedAcls(tier)),
      ...documentedAcls('gateway, added for remote agents', 'gateway'),
      aclOf('gateway', AclResourceTypes.TOPIC, 'theirs', AclOperationTypes.READ),
      aclOf('gateway', AclResourceTypes.GROUP, 'reach.trigger.theirs', AclOperationTypes.READ),
      // Only so that a test can get as far as fetching.
      aclOf('executor-host', AclResourceTypes.GROUP, 'probe', AclOperationTypes.READ),
    ];
    const admin = await createTopics(kafka.plainAddress, ['theirs']);
    await admin.createAcls({ acl }).finally(() => admin.disconnect());
  });
  afterEach(() => install.killAll());

  it('each tier does all its work under its own login, from creating topics to trimming them', async () => {
    const { api } = install;
    const login = (tier: string) => ({ env: { REACH_KAFKA_SASL: 'plain', REACH_KAFKA_USERNAME: tier } });
    await Promise.all(TIERS.map((tier) => install.add(tier, login(tier))));
    await untilStatus(api, 'theirs', 'running');
    await kcat(kafka.plainAddress, 'theirs', '{}\n');
    const [busy, away] = await api.sendAll([{ eventType: 'busy', priority: 'high' }, { eventType: 'away' }]);
    expect((await api.get(`/v1/stream?eventId=${busy}`)).text).toMatch(/"working".*"succeeded"/s);
    expect(shop.hits).toHaveLength(1);
    const remote = executorOf(api, 'away');
    await remote.post(await remote.next(), 'report', { success: true });
    expect((await api.ended(away!)).status).toBe('succeeded');
    expect((await api.run({ eventType: 'offered' })).runs[0]).toMatchObject({
      capabilities: ['look'],
      agent: 'looker',
    });
    expect((await eventsOf(api, 'theirs', 1))[0]!.status).toBe('succeeded');
    for (const [{ url }] of [install.live('gateway'), install.live('router')])
      await until('the backlog', async () =>
        (await (await fetch(`${url}/metrics`)).text()).includes('\nreach_backlog{'),
      );
    await until('the stats', async () => (await api.get('/v1/stats')).body.agents.busy?.runs.some(Boolean));

    const admin = (await openKafkaClient({ brokers: [kafka.plainAddress] })).admin();
    for (const topic of ['events', 'events.high', 'outcomes', 'parked', 'tasks.busy.high', 'tasks.away.normal']) {
      const isTrimmed = async () => (await admin.fetchTopicOffsets(`reach.${topic}`)).some(({ low }) => low !== '0');
      await until(`${topic} to be trimmed`, isTrimmed, 70_000);
    }
    await admin.disconnect();
    await install.killAll('SIGTERM');
    expect(kafka.denials().filter((denial) => !denial.endsWith(':reach.none'))).toEqual([]);
  }, 180_000);

  it("the executor-host's login cannot forge tasks, replies or signals, nor read or remove what is not its own", async () => {
    const [cert, key] = [readFileSync(kafka.certFile), readFileSync(kafka.keyFile)];
    const client = await openKafkaClient({
      brokers: [kafka.secureAddress],
      ssl: { ca: cert, cert, key },
      sasl: { mechanism: 'plain', username: 'executor-host', password: kafka.password },
      retry: { retries: 0 },
      // With no retry, the default of 1 s for a TLS handshake is too little on a busy machine.
      connectionTimeout: 30_000,
    });
    const [producer, admin] = [client.producer({ allowAutoTopicCreation: false }), client.admin()];
    const write = (topic: string) => producer.send({ topic, messages: [{ value: '' }] });
    const read = async (topic: string, groupId: string) => {
      const consumer = client.consumer({ groupId, retry: { retries: 0, restartOnFailure: async () => false } });
      const crashed = new Promise((_resolve, reject) =>
        consumer.on('consumer.crash', ({ payload }) => reject(payload.error)),
      );
      const reading = consumer.subscribe({ topic }).then(() => consumer.run({ eachMessage: async () => undefined }));
      await Promise.all([crashed, reading]).finally(() => consumer.disconnect());
    };
    const attempts = {
      'WRITE Topic:reach.tasks.busy.high': () => write('reach.tasks.busy.high'),
      'WRITE Topic:reach.inbox': () => write('reach.inbox'),
      'WRITE Topic:reach.signals': () => write('reach.signals'),
      'DESCRIBE Topic:reach.history': () => write('reach.history'),
      'DESCRIBE Topic:theirs': () => read('theirs', 'probe'),
      'READ Topic:reach.events': () => read('reach.events', 'probe'),
      'READ Topic:reach.calls': () => read('reach.calls', 'probe'),
      'DESCRIBE Group:reach.router': () => read('reach.inbox', 'reach.router'),
      'DELETE Topic:reach.events': () => admin.deleteTopics({ topics: ['reach.events'] }),
    };
    try {
      await producer.connect();
      for (const [denial, attempt] of Object.entries(attempts)) {
        await expect(attempt()).rejects.toThrow(/authoriz|group coordinator/i);
        expect(kafka.denials()).toContain(`executor-host ${denial}`);
      }
    } finally {
      await Promise.all([producer.disconnect(), admin.disconnect()]);
    }
  });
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
  await install.killAll('SIGTERM');
}, 120_000);

it('logs in with SCRAM-SHA-256', async () => {
  const host = await install.add('executor-host', { env: { REACH_KAFKA_SASL: 'scram-sha-256' } });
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
