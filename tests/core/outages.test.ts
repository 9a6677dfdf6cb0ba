import { Redis } from 'ioredis';
import pg from 'pg';
import { startInfra, type Infra } from '#dev/infra';
import { until } from '#dev/rig';
import { Fixture } from './fixture.js';

describe('when a server is away', () => {
  const f = new Fixture();
  let infra: Infra;
  const probe = async (path: string) =>
    Promise.all(f.install.live().map(async ({ url }) => (await fetch(url + path)).status));
  const check = (name: string, state: boolean) =>
    until(`${name} to be ${state}`, async () => {
      const answers = await Promise.all(
        f.install.live().map(async ({ url }) => (await (await fetch(`${url}/readyz`)).json()).checks[name]),
      );
      return answers.every((answer) => answer === undefined || answer === state);
    });
  const write = (id: string) => ({ eventType: 'write', bizKey: id, payload: { id } });

  beforeAll(async () => {
    infra = await startInfra({ kafka: 1, redis: true, postgres: true });
    await f.start('kafka', { servers: infra.env });
  }, 180_000);
  afterEach(() => f.reset());
  afterAll(async () => {
    await f.close();
    await infra.down();
  });

  it('Redis: work goes on, and no write is repeated', async () => {
    const original = await f.api.run(write('redis'));
    await infra.redis.kill('SIGKILL');
    expect(await f.api.run(write('redis'))).toMatchObject({ status: 'duplicate', duplicateOf: original.eventId });
    expect((await f.api.run(write('without redis'))).status).toBe('succeeded');
    await infra.redis.start();
    await check('hotState', true);
    expect((await f.api.run(write('without redis'))).status).toBe('duplicate');
    expect([f.hits('redis', '/write').length, f.hits('without redis', '/write').length]).toEqual([1, 1]);
  }, 120_000);

  describe('Redis, short of claims', () => {
    let redis, ledger;
    const restored = () =>
      until('the claims to be restored', async () => (await redis.keys('*claims-warm*')).length > 0);
    const any = async (query, ...values) => (await ledger.query(query, values)).rowCount > 0;

    beforeEach(async () => {
      redis = new Redis(infra.env.REACH_REDIS_URL!);
      ledger = new pg.Client(infra.env.REACH_DATABASE_URL);
      await ledger.connect();
      await ledger.query(`SET search_path = ${f.install.namespace}`);
      // The mark of an earlier restoration must not be taken for the next one's.
      await restored();
    });
    afterEach(async () => {
      redis.disconnect();
      await ledger.end();
    });

    it('gets them back from the archive after a flush', async () => {
      const original = await f.api.run({ eventType: 'plain', bizKey: 'flushed' });
      await redis.flushall();
      await restored();
      expect((await f.api.run({ eventType: 'plain', bizKey: 'flushed' })).duplicateOf).toBe(original.eventId);
    });

    it('gets those that were granted during a short absence', async () => {
      const event = { eventType: 'plain', bizKey: 'short absence' };
      const [mark] = await redis.keys('*claims-warm*');
      // Only a new restoration gives the mark an expiry again.
      await redis.persist(mark);
      // The lock keeps the stand-in's restoration from ending, as a large archive would.
      await ledger.query('BEGIN; LOCK flows');
      redis.disconnect();
      await infra.redis.kill('SIGTERM');
      const original = await f.api.send(event);
      await until('it to be archived', () => any('SELECT FROM history WHERE id = $1', original));
      await infra.redis.start();
      await check('hotState', true);
      await ledger.query('COMMIT');
      redis = new Redis(infra.env.REACH_REDIS_URL!);
      await until('the claims to be restored', async () => (await redis.pttl(mark)) > 0);
      expect((await f.api.run(event)).duplicateOf).toBe(original);
    }, 120_000);

    it('misses none if it is flushed again meanwhile', async () => {
      const event = { eventType: 'plain', bizKey: 'flushed twice' };
      const parked = await f.api.send({ ...event, deliverAt: Date.now() + 3_600_000 });
      await until('it to be parked', () => any('SELECT FROM flows WHERE id = $1', parked));
      // Parked events' claims come first, so the lock stops the restoration just after this one's.
      await ledger.query('BEGIN; LOCK history');
      await redis.flushall();
      await until('the restoration to reach history', async () => {
        await ledger.query('SELECT pg_stat_clear_snapshot()');
        return any(`SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%claim_until AS%'`);
      });
      await redis.flushall();
      await ledger.query('COMMIT');
      await restored();
      expect((await f.api.run(event)).duplicateOf).toBe(parked);
      await f.api.post(`/v1/events/${parked}/cancel`, {});
    });
  });

  it('PostgreSQL: plain events finish, the rest wait, and all are archived afterwards', async () => {
    await infra.postgres.kill('SIGQUIT');
    const waiting = await f.api.sendAll([
      write('no ledger'),
      { eventType: 'ordered', orderKey: 'k' },
      { eventType: 'stages' },
    ]);
    const plain = await f.api.post('/v1/events?wait=30000', {
      eventType: 'plain',
      source: 'test',
      correlationId: 'no ledger',
    });
    expect(plain.body.status).toBe('succeeded');
    expect((await f.api.record(plain.body.eventId)).status).toBe('succeeded');
    expect(await f.api.get('/v1/events')).toMatchObject({ status: 503, body: { code: 'LEDGER_UNAVAILABLE' } });
    expect(f.hits('no ledger', '/write')).toEqual([]);
    expect(await probe('/readyz')).toEqual([200, 200, 200, 200]);

    await infra.postgres.start();
    for (const id of waiting)
      expect(await f.api.ended(id)).toMatchObject({
        status: 'succeeded',
        runs: expect.arrayContaining([expect.objectContaining({ attempts: 1 })]),
      });
    await until(
      'the archive',
      async () => (await f.api.get('/v1/events?correlationId=no%20ledger')).body.items?.length === 1,
    );
    expect(f.hits('no ledger', '/write')).toHaveLength(1);
  }, 120_000);

  it('Kafka: the gateway answers 503, nobody needs a restart, and a long run keeps its lease', async () => {
    const release = f.hold('through');
    const id = await f.api.send({ eventType: 'plain', payload: { id: 'through' } });
    await f.api.recordWhen(id, ({ runs }) => runs[0]?.status === 'running');
    await infra.kafka[0].kill('SIGKILL');
    const refused = await f.api.post('/v1/events', { eventType: 'plain', source: 'test' });
    expect([refused.status, refused.body.code, refused.headers.get('retry-after')]).toEqual([
      503,
      'BUS_UNAVAILABLE',
      '1',
    ]);
    await check('bus', false);
    expect([await probe('/readyz'), await probe('/healthz')]).toEqual([
      [503, 503, 503, 503],
      [200, 200, 200, 200],
    ]);

    await infra.kafka[0].start();
    await check('bus', true);
    expect((await f.api.run(write('back'))).status).toBe('succeeded');
    release();
    expect((await f.api.ended(id)).runs).toMatchObject([{ status: 'succeeded', attempts: 1 }]);
    expect(f.hits('through')).toHaveLength(1);
  }, 180_000);

  it('Kafka, frozen: the gateway refuses what it cannot hold, and acknowledges none of it', async () => {
    process.kill(infra.kafka[0].pid!, 'SIGSTOP');
    const batch = JSON.stringify(
      Array(10).fill({ eventType: 'ignored', source: 'test', payload: { text: 'x'.repeat(900_000) } }),
    );
    const statuses = await Promise.all(
      Array.from({ length: 16 }, () =>
        f.api.post('/v1/events/batch', batch).then(
          ({ status }) => status,
          () => 429,
        ),
      ),
    );
    process.kill(infra.kafka[0].pid!, 'SIGCONT');
    expect(statuses).toContain(429);
    expect(statuses.filter((status) => status !== 429 && status !== 503)).toEqual([]);
    await until(
      'events to be taken again',
      async () => (await f.api.post('/v1/events?wait=5000', { eventType: 'plain', source: 'test' })).status === 200,
    );
  }, 120_000);
});
