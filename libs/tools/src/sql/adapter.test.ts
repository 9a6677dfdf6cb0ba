import { randomUUID } from 'node:crypto';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { startMariaDb } from '../../../../tools/infra/src/mariadb.js';
import { closedUrl, open, refusedFor, until } from '../test/harness.js';

async function postgres() {
  const url = process.env.TEST_DATABASE_URL;
  const client = new pg.Client(url);
  await client.connect();
  return {
    url,
    query: async (sql) => (await client.query(sql)).rows,
    down: () => client.end(),
    sleep: 'pg_sleep(30)',
    running: (mark) => `select pid as id from pg_stat_activity where state = 'active' and query like '%${mark}'`,
    kill: (id) => `select pg_terminate_backend(${id})`,
  };
}

async function mariadb() {
  const server = await startMariaDb();
  const client = await mysql.createConnection(server.url);
  await client.query("create user reach@localhost identified by 'p@ss/word-1'");
  await client.query('alter database test character set utf8mb4');
  await client.query('grant all on *.* to reach@localhost');
  return {
    url: server.url.replace('root', 'reach:p%40ss%2Fword-1'),
    query: async (sql) => (await client.query(sql))[0],
    down: () => client.end().then(server.down),
    sleep: 'sleep(30)',
    running: (mark) => `select id from information_schema.processlist where info like '%${mark}'`,
    kill: (id) => `kill ${id}`,
  };
}

describe.each([
  ['PostgreSQL', postgres],
  ['MariaDB', mariadb],
])('sql on %s', (name, connect) => {
  const table = `t_${randomUUID().slice(0, 8)}`;
  const BIG = 9007199254740993n;
  let db;
  const sql = (statement, more = {}, options = {}) =>
    open({ type: 'sql', dsnEnv: 'DSN', statement, ...more }, { env: { DSN: db.url }, ...options });
  const count = async () => Number((await db.query(`select count(*) as n from ${table}`))[0].n);

  beforeAll(async () => {
    db = await connect();
    await db.query(`create table ${table} (id bigint primary key, note text, price decimal(30,2), day date, doc json)`);
  }, 300_000);
  beforeEach(async () => {
    await db.query(`delete from ${table}`);
    await db.query(`insert into ${table} (id, note) values (1, 'a'), (2, 'b'), (${BIG - 1n}, 'near')`);
  });
  afterAll(async () => {
    await db.query(`drop table ${table}`);
    await db.down();
  });

  it('binds values, and keeps their digits both ways', async () => {
    const note = "'); drop table x; -- ? 😀";
    const params = ['${payload.id}', '${payload.note}', '${payload.price}', '${payload.day?}', { t: '${call.token}' }];
    const args = { id: BIG, note, price: '12345678901234567890.12', day: '2024-02-29' };
    const written = await sql(`insert into ${table} values (?, ?, ?, ?, ?)`, { params }).call(args);
    expect(written.value).toEqual({ rows: [], rowCount: 1, truncated: false });
    const read = await sql(`select * from ${table} /* ? */ where id = ? and note <> '?'`).call({ id: BIG });
    const row = `{"id":${BIG},"note":"${note}","price":${args.price},"day":"2024-02-29","doc":{"t":"token-1"}}`;
    expect(read.data).toBe(`{"rows":[${row}],"rowCount":1,"truncated":false}`);
  });

  it('takes a list for several placeholders, and never the order of keys', async () => {
    const { call } = sql(`select id from ${table} where id > ? order by id limit ?`);
    expect((await call([1, 1])).value.rows).toEqual([{ id: 2 }]);
    expect(await call({ a: 1, b: 1 })).toMatchObject(refusedFor(undefined));
    expect(await sql('select ?', { params: ['${payload.id}'] }).call()).toMatchObject(refusedFor('id'));
  });

  it('caps rows and bytes, and still carries a write out in full', async () => {
    const capped = await sql(`select id from ${table} order by id`, { maxRows: 2 }).call();
    expect(capped.value).toEqual({ rows: [{ id: 1 }, { id: 2 }], rowCount: 2, truncated: true });
    const small = { maxResultBytes: 100 };
    expect((await sql(`select repeat('x', 500) from ${table}`, {}, small).call()).error.code).toBe('RESULT_TOO_LARGE');
    const removed = await sql(`delete from ${table} returning repeat('x', 500)`, { maxRows: 1 }, small).call();
    expect(removed.value).toEqual({ resultOmitted: 'too-large' });
    expect(await count()).toBe(0);
  });

  it.each(['delete from', 'truncate table'])('does not let a read %s', async (verb) => {
    const { error } = await sql(`${verb} ${table}`, { effect: 'read' }).call();
    expect(error).toMatchObject({ retryable: false, message: expect.stringMatching(/read.only/i) });
    expect(await count()).toBe(3);
  });

  it('reports a refused statement as not applied, and goes on working', async () => {
    const { call } = sql(`insert into ${table} (id) values (?)`, { maxConcurrency: 1 });
    expect(await call([1])).toMatchObject({ notApplied: true, error: { code: 'TOOL_FAILED', retryable: false } });
    expect((await call([3])).ok).toBe(true);
    expect(await count()).toBe(4);
  });

  it('has the server end a statement at the timeout', async () => {
    const mark = randomUUID();
    const result = await sql(
      `insert into ${table} (id) select 7 from ${db.sleep.startsWith('pg') ? db.sleep : `(select ${db.sleep}) s`} -- ${mark}`,
      {
        timeoutMs: 2500,
      },
    ).call();
    expect(result.error).toMatchObject({ code: 'TIMEOUT', layer: 'timeout', limit: 2500 });
    await until(async () => (await db.query(db.running(mark))).length === 0);
    expect(await count()).toBe(3);
  });

  it('survives the loss of its connection in mid-statement', async () => {
    const mark = randomUUID();
    const calling = sql(`select ${db.sleep} -- ${mark}`, { effect: 'write' }).call();
    await until(async () => (await db.query(db.running(mark))).length === 1);
    await db.query(db.kill((await db.query(db.running(mark)))[0].id));
    // Only in PostgreSQL is nothing final before COMMIT.
    expect(await calling).toMatchObject({
      notApplied: name === 'PostgreSQL',
      error: { code: 'TOOL_FAILED', retryable: true },
    });
  });

  it("hides the DSN's password, also when the server cannot be reached", async () => {
    const dsn = Object.assign(new URL(db.url), { port: new URL(await closedUrl()).port, password: 'hunter-two' }).href;
    const { call } = open(
      [
        { type: 'sql', dsnEnv: 'DOWN', statement: 'delete from x' },
        { toolId: 'echo', type: 'sql', dsnEnv: 'DSN', statement: "select 'hunter-two' as p" },
      ],
      { env: { DOWN: dsn, DSN: db.url } },
    );
    expect(await call()).toMatchObject({ notApplied: true, error: { stage: 'connect', retryable: true } });
    expect((await call({}, { toolId: 'echo' })).value.rows).toEqual([{ p: '[REDACTED]' }]);
  });
});

it('passes lists to PostgreSQL as arrays, and ?? as its operator', async () => {
  const statement = `select ?::int8[] as ids, '{"a":1}'::jsonb ?? 'a' as has, $$?$$ as mark`;
  const { call } = open({ type: 'sql', dsnEnv: 'D', statement }, { env: { D: process.env.TEST_DATABASE_URL } });
  expect((await call({ ids: [1, 2n ** 62n] })).value.rows).toEqual([{ ids: [1, 2n ** 62n], has: true, mark: '?' }]);
});

it('runs a writing SELECT to its end, past the row cap', async () => {
  const statement = 'select pg_advisory_xact_lock_shared(1) from generate_series(1, 2000)';
  const tool = { type: 'sql', dsnEnv: 'D', statement, effect: 'write', maxRows: 1 };
  const { value } = await open(tool, { env: { D: process.env.TEST_DATABASE_URL } }).call();
  expect(value).toMatchObject({ rowCount: 2000, truncated: true });
});
