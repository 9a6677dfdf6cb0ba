import { Redis } from 'ioredis';
import pg from 'pg';
import { startInfra } from './index.js';

async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text).finally(() => client.end());
}

it('restarts killed servers on the same data and port, and stops them all', async () => {
  const infra = await startInfra({ redis: true, postgres: true });
  const { REACH_DATABASE_URL, REACH_REDIS_URL } = infra.env;
  try {
    await sql(REACH_DATABASE_URL, 'create table kept as select 7 as n');
    const before = new Redis(REACH_REDIS_URL);
    await before.set('kept', '7');
    before.disconnect();

    await Promise.all(infra.all.map((server) => server.kill('SIGKILL')));
    await expect(sql(REACH_DATABASE_URL, 'select 1')).rejects.toThrow('ECONNREFUSED');
    await Promise.all(infra.all.map((server) => server.start()));

    const { rows } = await sql(REACH_DATABASE_URL, "select n, current_setting('fsync') as fsync from kept");
    expect(rows).toEqual([{ n: 7, fsync: 'on' }]);
    const after = new Redis(REACH_REDIS_URL);
    expect(await after.get('kept').finally(() => after.disconnect())).toBe('7');
  } finally {
    await infra.down();
  }
  await expect(sql(REACH_DATABASE_URL, 'select 1')).rejects.toThrow('ECONNREFUSED');
});

it('gives clients the advertised port', async () => {
  const infra = await startInfra({ redis: true, advertise: ({ port }) => port + 1 });
  await infra.down();
  expect(infra.env).toEqual({ REACH_REDIS_URL: `redis://127.0.0.1:${infra.redis.port + 1}` });
});
