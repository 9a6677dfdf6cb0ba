import { readFileSync } from 'node:fs';
import { CloudEvent, Kafka as KafkaBinding } from 'cloudevents';
import { Redis } from 'ioredis';
import type { Admin } from 'kafkajs';
import pg from 'pg';
import { Api, Install, until } from '#dev/rig';
import { createTopics, editTriggers, eventsOf, kcat, keptBytes, projectWith, unique, untilStatus } from './fixture.js';

const { TEST_KAFKA_BROKERS: BROKERS, TEST_DATABASE_URL: DSN, TEST_REDIS_URL } = process.env as Record<string, string>;
const [topic, schema] = [unique('orders'), unique('shop')];
const clock = { triggerId: 'clock', type: 'cron', schedule: '* * * * * *', eventType: 'TICK', catchUp: 100 };
const OTHERS = [
  { triggerId: 'orders', type: 'kafka', topic, eventType: '${payload.kind?}', correlationId: '${record.key?}' },
  { triggerId: 'outbox', type: 'outbox', dsnEnv: 'SHOP_DSN', table: `${schema}.reach_outbox` },
];

let install: Install;
let api: Api;
let admin: Admin;
const shop = new pg.Pool({ connectionString: DSN, options: `-c search_path=${schema}` });
const numbered = (kind: string, count: number) =>
  Array.from({ length: count }, (_, n) => `${JSON.stringify({ kind, n, pad: 'compress me '.repeat(9) })}\n`).join('');
const numbersOf = (records: { payload?: Record<string, unknown> }[]) =>
  records.map(({ payload }) => Number(payload!.n));
const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);
const letterOf = (triggerId: string, bytes: Buffer) =>
  until('its dead letter', async () =>
    (await api.list('/v1/dead-letters')).find(
      (one) => one.payload!.triggerId === triggerId && keptBytes(one).equals(bytes),
    ),
  );

beforeAll(async () => {
  admin = await createTopics(BROKERS!, [topic]);
  await shop.query(`CREATE SCHEMA ${schema}`);
  install = await Install.start({ mode: 'kafka', project: projectWith([clock, ...OTHERS]), env: { SHOP_DSN: DSN } });
  api = install.api;
  await install.add('gateway');
}, 120_000);
afterAll(async () => {
  await install.close();
  await shop.query(`DROP SCHEMA ${schema} CASCADE`).finally(() => shop.end());
  await admin.deleteTopics({ topics: [topic] }).finally(() => admin.disconnect());
});

describe('a Kafka topic', () => {
  it.each(['gzip', 'snappy', 'lz4', 'zstd'])('is read in order when compressed with %s', async (codec) => {
    await kcat(BROKERS!, topic, numbered(codec, 30), '-z', codec, '-p', '0');
    expect(numbersOf(await eventsOf(api, codec, 30))).toEqual(upTo(30));
  });

  it('goes on past a tombstone and a record that cannot be mapped, and commits them', async () => {
    const avro = Buffer.from([0, 0, 0, 0, 7, 255]);
    const lines = Buffer.concat([Buffer.from('gone|\nbad|'), avro, Buffer.from('\nk|{"kind":"after"}\n')]);
    await kcat(BROKERS!, topic, lines, '-K', '|', '-Z', '-p', '1');
    expect(await eventsOf(api, 'TOMBSTONE', 1)).toMatchObject([{ payload: { key: 'gone' }, correlationId: 'gone' }]);
    expect((await letterOf('orders', avro)).payload!.record).toEqual({ topic, partition: 1, offset: '1', key: 'bad' });
    await eventsOf(api, 'after', 1);
    await until('the commit', async () => {
      const [offsets] = await admin.fetchOffsets({ groupId: `${install.namespace}.trigger.orders`, topics: [topic] });
      return offsets!.partitions.some(({ partition, offset }) => partition === 1 && offset === '3');
    });
  });

  it.each(['binary', 'structured'] as const)('carries %s CloudEvents', async (mode) => {
    const event = new CloudEvent({ type: mode, source: '/shop', data: { n: 1 }, partitionkey: 'p' });
    const { headers, value } = KafkaBinding[mode](event) as { headers: object; value: unknown };
    const args = Object.entries(headers).flatMap(([name, text]) => (text ? ['-H', `${name}=${text}`] : []));
    await kcat(BROKERS!, topic, typeof value === 'string' ? value : JSON.stringify(value), ...args);
    expect(await eventsOf(api, mode, 1)).toMatchObject([{ source: '/shop', bizKey: event.id, payload: { n: 1 } }]);
  });
});

describe('an outbox', () => {
  const insert = (client: pg.Pool | pg.PoolClient, type: string, payload: string) =>
    client.query('INSERT INTO reach_outbox (event_type, payload) VALUES ($1, $2)', [type, payload]);
  const left = async () => (await shop.query('SELECT event_type FROM reach_outbox')).rows.map((row) => row.event_type);

  it("waits for its table, which the manual's statement makes", async () => {
    await untilStatus(api, 'outbox', 'disabled', /does not exist/);
    await shop.query(/```sql\n([^]*?)```/.exec(readFileSync('docs/triggers.md', 'utf8'))![1]!);
    await untilStatus(api, 'outbox', 'running');
  });

  it('skips no row that commits out of order, and sends none that is rolled back', async () => {
    const [slow, undone] = [await shop.connect(), await shop.connect()];
    for (const client of [slow, undone]) await client.query('BEGIN');
    await insert(slow, 'ROW', '{"n": 0, "big": 9007199254740993}');
    await insert(undone, 'ROW', '{"n": 1}');
    await insert(shop, 'ROW', '{"n": 2}');
    await eventsOf(api, 'ROW', 1);
    await undone.query('ROLLBACK').finally(() => undone.release());
    await slow.query('COMMIT').finally(() => slow.release());
    const events = await eventsOf(api, 'ROW', 2);
    expect(numbersOf(events)).toEqual([2, 0]);
    expect((await api.get(`/v1/events/${events[1]!.eventId}`)).text).toContain('9007199254740993');
    await until('an empty table', async () => (await left()).length === 0);
  });

  it('does not take a reused id for a duplicate', async () => {
    await shop.query('TRUNCATE reach_outbox RESTART IDENTITY');
    await insert(shop, 'ROW', '{"n": 3}');
    expect(numbersOf(await eventsOf(api, 'ROW', 3))).toContain(3);
  });

  it('keeps a bad row as a dead letter and a huge one in the table, and goes on', async () => {
    await insert(shop, '', '{"bad": true}');
    await insert(shop, 'HUGE', JSON.stringify({ text: 'x'.repeat(6 * 2 ** 20) }));
    await insert(shop, 'NEXT', '{}');
    expect((await letterOf('outbox', Buffer.from('{"bad": true}'))).error!.message).toContain('eventType');
    await untilStatus(api, 'outbox', 'failing', /stays in the table/);
    await eventsOf(api, 'NEXT', 1);
    await until('the huge row alone', async () => (await left()).join() === 'HUGE');
  });
});

describe('two gateways', () => {
  it('lose no record, row or tick through a kill, an edit and the loss of Redis', async () => {
    const [first, second] = install.live('gateway');
    api = new Api(second!.url, api.key);
    await shop.query(
      `INSERT INTO reach_outbox (event_type, payload) SELECT 'MANY', json_build_object('n', n) FROM generate_series(0, 299) n`,
    );
    await kcat(BROKERS!, topic, numbered('many', 300));
    await first!.kill('SIGKILL');
    for (const type of ['MANY', 'many'])
      expect(numbersOf(await eventsOf(api, type, 300)).sort((a, b) => a - b)).toEqual(upTo(300));

    await install.add('gateway');
    editTriggers(install, [{ ...clock, payload: { edited: true } }, ...OTHERS]);
    const redis = new Redis(TEST_REDIS_URL!);
    const ticks = await until('three edited ticks', async () => {
      const keys = await redis.keys(`*${install.namespace}*`);
      if (keys.length > 0) await redis.unlink(keys);
      const all = (await api.list('/v1/events?eventType=TICK')).sort((a, b) => a.occurredAt! - b.occurredAt!);
      const hasNoGap = all.every(({ occurredAt }, at) => at === 0 || occurredAt! - all[at - 1]!.occurredAt! <= 1000);
      return all.at(-3)?.payload!.edited === true && hasNoGap && all;
    }).finally(() => redis.disconnect());
    // Duplicates are listed too, so a tick that was sent twice would show.
    expect(ticks.map(({ occurredAt }) => occurredAt)).toEqual(
      upTo(ticks.length).map((n) => ticks[0]!.occurredAt! + n * 1000),
    );
    expect(ticks.map(({ payload }) => (payload!.edited ? 'n' : 'o')).join('')).toMatch(/^o+n+$/);
  }, 120_000);

  it('commit what they have read when told to stop', async () => {
    await kcat(BROKERS!, topic, numbered('last', 5));
    await eventsOf(api, 'last', 5);
    await Promise.all(install.live('gateway').map((gateway) => gateway.kill('SIGTERM')));
    const [committed] = await admin.fetchOffsets({ groupId: `${install.namespace}.trigger.orders`, topics: [topic] });
    for (const { partition, offset } of await admin.fetchTopicOffsets(topic))
      expect(committed!.partitions).toContainEqual(expect.objectContaining({ partition, offset }));
  });
});
