import { DEFAULT_SETTINGS, readEnvironment } from '#config';
import { freePort, REDIS_ADMIN_PASSWORD, Sandbox, startSecureRedis } from '#dev/infra';
import { until } from '#dev/rig';
import { openHotState, type HotState } from '#state';
import { REDIS_LOGIN, redisUser, tlsFiles } from './support.js';

let sandbox: Sandbox;
const opened: HotState[] = [];
const NODE = [redisUser('reach'), `masterauth ${REDIS_ADMIN_PASSWORD}`, 'repl-diskless-sync-delay 0', 'save ""'];

beforeEach(async () => void (sandbox = await Sandbox.create()));
afterEach(async () => {
  await Promise.all(opened.splice(0).map((hot) => hot.close()));
  await sandbox.down();
});

async function open(env: NodeJS.ProcessEnv, maxClaims = DEFAULT_SETTINGS.maxClaims) {
  const all = { REACH_KAFKA_BROKERS: '127.0.0.1:1', ...tlsFiles('REACH_REDIS', sandbox), ...env };
  const { redisUrl: url, redisTls: tls, redisSentinels, redisCluster } = readEnvironment(all, { dir: '.' }).servers!;
  const where = { url, tls, sentinels: redisSentinels, cluster: redisCluster };
  const hot = await openHotState({ kind: 'redis', ...where, namespace: 'reach', role: 'test', maxClaims });
  opened.push(hot);
  return hot;
}

/** Memory would answer too, so the server itself is asked. */
const untilStoredIn = (hot: HotState, redis: { cli(...command: string[]): Promise<string> }, value: string) =>
  until(`Redis to hold "${value}"`, async () => {
    await hot.set([{ key: 'k', value, ttlMs: 60_000 }]);
    return (await redis.cli('get', '{reach}:1:value:k')) === value;
  });

it('needs no more rights than the manual gives, and is refused without the password or trust', async () => {
  const redis = await startSecureRedis(sandbox, NODE);
  const REACH_REDIS_URL = `rediss://${REDIS_LOGIN}@${redis.address}/2`;
  const hot = await open({ REACH_REDIS_URL }, 2);
  await until('Redis', () => hot.available);
  await hot.claim([...'abcde'].map((key) => ({ key, holder: 'me', atMs: 0, untilMs: 1000 })));
  await Promise.all([
    hot.add('n', 1, 1000),
    hot.delete(['n']),
    hot.takeTurn('t', 1, 1),
    hot.takeSlot('s', 'a', 0, 1000),
  ]);
  await hot.freeSlot('s', 'a');
  expect(await redis.cli('acl', 'log')).toBe('');
  expect(await redis.cli('-n', '2', 'exists', '{reach}:1:claims:older')).toBe('1');

  const wrong = await open({ REACH_REDIS_URL: `rediss://reach:wrong@${redis.address}` });
  const untrusting = await open({ REACH_REDIS_URL, REACH_REDIS_CA_FILE: '' });
  await until('the refusal', async () => (await redis.cli('acl', 'log')).includes('auth'));
  expect([wrong.available, untrusting.available]).toEqual([false, false]);
});

it('follows Sentinel to a new primary, past a Sentinel that is gone', async () => {
  const primary = await startSecureRedis(sandbox, NODE);
  const hostAndPort = primary.address.replace(':', ' ');
  const replica = await startSecureRedis(sandbox, [...NODE, `replicaof ${hostAndPort}`]);
  await until('the replica', async () => (await replica.cli('info', 'replication')).includes('link_status:up'));
  const watch = [`sentinel monitor Main ${hostAndPort} 1`, `sentinel auth-pass Main ${REDIS_ADMIN_PASSWORD}`];
  const sentinel = await startSecureRedis(sandbox, watch, '--sentinel');
  // A Sentinel that has stood still for 2 s otherwise does nothing for the next 30.
  expect(await sentinel.cli('sentinel', 'debug', 'tilt-trigger', '120000')).toBe('OK');
  const hot = await open({
    REACH_REDIS_URL: `rediss://${REDIS_LOGIN}@Main`,
    REACH_REDIS_SENTINELS: `127.0.0.1:${await freePort()},${sentinel.address}`,
    REACH_REDIS_SENTINEL_PASSWORD: REDIS_ADMIN_PASSWORD,
  });
  await untilStoredIn(hot, primary, 'before');
  await until('a failover', async () => (await sentinel.cli('sentinel', 'failover', 'Main')) === 'OK');
  // A promotion cuts off every client.
  await until('the promotion', async () => (await replica.cli('role').catch(String)).startsWith('master'));
  await primary.server.kill();
  await untilStoredIn(hot, replica, 'after');
  expect(await hot.get(['k'])).toEqual(['after']);
}, 120_000);

it("finds the Cluster node that has the namespace's slot, and follows the slot when it moves", async () => {
  const busPorts = [await freePort(), await freePort()];
  const start = (port: number) => startSecureRedis(sandbox, [...NODE, 'cluster-enabled yes', `cluster-port ${port}`]);
  const [seed, owner] = [await start(busPorts[0]), await start(busPorts[1])];
  const slot = Number(await seed.cli('cluster', 'keyslot', '{reach}'));
  await seed.cli('cluster', 'addslotsrange', '0', `${slot - 1}`, `${slot + 1}`, '16383');
  await owner.cli('cluster', 'addslots', `${slot}`);
  await seed.cli('cluster', 'meet', ...owner.address.split(':'), `${busPorts[1]}`);
  const hot = await open({
    REACH_REDIS_URL: `rediss://${REDIS_LOGIN}@127.0.0.1:${await freePort()}`,
    REACH_REDIS_CLUSTER: seed.address,
  });
  await untilStoredIn(hot, owner, 'before');
  await until('the seed', async () => (await seed.cli('cluster', 'info')).includes('cluster_state:ok'));

  const move = ['cluster', 'setslot', `${slot}`, 'node', await seed.cli('cluster', 'myid')];
  await until('the slot to move', async () => (await owner.cli('flushall')) && (await owner.cli(...move)) === 'OK');
  await seed.cli(...move);
  await seed.cli('cluster', 'bumpepoch');
  await untilStoredIn(hot, seed, 'after');
  expect(await hot.get(['k'])).toEqual(['after']);
}, 120_000);
