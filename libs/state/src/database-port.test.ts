import { randomUUID } from 'node:crypto';
import { inspect } from 'node:util';
import { SetupError, UnavailableError } from '#support';
import { openDatabase, type Database, type DatabaseOptions, type Sql } from './index.js';
import { Notes1700000000000, Tags1700000000001, tempFolder, until } from './test/helpers.js';

describe.each(['embedded', 'postgres'] as const)('database: %s', (kind) => {
  const place = { kind, dir: tempFolder(), url: process.env.TEST_DATABASE_URL!, namespace: `a "b".${randomUUID()}` };
  let db: Database;

  /** Resolves once migrated, or rejects with the SetupError, on either back end. */
  async function open(migrations: DatabaseOptions['migrations']) {
    const opened = await openDatabase({ ...place, migrations });
    const retry = (error: unknown) => (error instanceof UnavailableError ? false : Promise.reject(error));
    await until(() => opened.query('SELECT 1').catch(retry)).catch((error) =>
      opened.close().then(() => Promise.reject(error)),
    );
    return opened;
  }
  const ids = async () => (await db.query('SELECT id FROM notes ORDER BY id')).map(({ id }) => id);
  const insert = (sql: Sql, id: number) => sql.query('INSERT INTO notes VALUES ($1)', [id]);

  beforeAll(async () => void (db = await open([Notes1700000000000])));
  beforeEach(() => db.query('DELETE FROM notes'));
  afterAll(() => db.close());

  it('returns rows from every kind of statement, with bigints as numbers', async () => {
    const id = 2 ** 53 - 1;
    expect(await insert(db, id)).toEqual([]);
    expect(await db.query(`UPDATE notes SET body = 'x' RETURNING *`)).toEqual([{ id, body: 'x' }]);
    expect(await db.query('DELETE FROM notes RETURNING id')).toEqual([{ id }]);
    expect(await db.query('SELECT 1 AS a; SELECT count(*) FROM notes')).toEqual([{ count: 0 }]);
    expect(db.available).toBe(true);
  });

  it('carries parameters unchanged', async () => {
    const values = ['é😀"\\\''.repeat(200_000), 1.5, false, null, ['a,"{\\', '', null, 'NULL'], [0, null, 2 ** 40], []];
    const rows = await db.query(
      'SELECT $1::text a, $2::float8 b, $3::bool c, $4::text d, $5::text[] e, $6::bigint[] f, $7::bool[] g',
      values,
    );
    expect(Object.values(rows[0]!)).toEqual(values);
  });

  it('does not go on scanning a table by a plan kept from when it was small', async () => {
    const find = () => db.query('SELECT id FROM notes WHERE id = ANY($1)', [[1]], 'keep-plan');
    const plan = async (sql: Sql) => {
      await sql.query('SELECT id FROM notes WHERE id = ANY($1)', [[1]], 'keep-plan');
      const [kept] = await sql.query(`SELECT name FROM pg_prepared_statements WHERE statement LIKE '%= ANY($1)'`);
      return inspect(await sql.query(`EXPLAIN EXECUTE ${kept!.name}('{1}')`));
    };
    await insert(db, 1);
    await db.query('ANALYZE notes');
    await db.transaction(async (sql) => {
      await sql.query('SET LOCAL plan_cache_mode = force_generic_plan');
      expect(await plan(sql)).toContain('Seq Scan');
      await sql.query('INSERT INTO notes SELECT generate_series(2, 20000)');
      await until(async () => !(await plan(sql)).includes('Seq Scan'));
    });
    expect(await find()).toEqual([{ id: 1 }]);
  });

  it('copies all rows or none, and serves on after a refusal at any stage', async () => {
    const copy = (table: string, ...parts: string[]) =>
      db.copy(
        `COPY ${table} FROM STDIN`,
        parts.map((part) => Buffer.from(part)),
      );
    const many = Array.from({ length: 20_000 }, (_, n) => `${n + 10}\tfiller\n`).join('');
    await copy('notes', '1\té\n2', '\tb\n');
    await expect(copy('notes', '3\tc\n1\tagain\n', many)).rejects.toMatchObject({ code: '23505' });
    await expect(copy('notes', 'secret\tc\n', many)).rejects.toThrow(/^(?!.*secret)/);
    await expect(copy('missing', many)).rejects.toMatchObject({ code: '42P01' });
    expect(db.available).toBe(true);
    await copy('notes', '4\td\n');
    expect(await ids()).toEqual([1, 2, 4]);
  });

  it('commits durably, at read committed', async () => {
    const settings = `SELECT current_setting('synchronous_commit') a, current_setting('transaction_isolation') b`;
    expect(await db.transaction((sql) => sql.query(settings))).toEqual([{ a: 'on', b: 'read committed' }]);
  });

  it('keeps overlapping transactions apart, and rolls back those that throw', async () => {
    const outcomes = await Promise.allSettled(
      [0, 1, 2, 3, 4, 5, 6, 7].map((id) =>
        db.transaction(async (sql) => {
          await Promise.all([insert(sql, id), insert(sql, id + 10), sql.query('SELECT 1')]);
          if (id % 2) throw id;
          return id;
        }),
      ),
    );
    expect(outcomes.map((one) => ('value' in one ? one.value : -one.reason))).toEqual([0, -1, 2, -3, 4, -5, 6, -7]);
    expect(await ids()).toEqual([0, 2, 4, 6, 10, 12, 14, 16]);
  });

  it('never reports a commit that a swallowed failure undid', async () => {
    const done = db.transaction((sql) => insert(sql, 1).then(() => insert(sql, 1).catch(() => {})));
    await expect(done).rejects.toMatchObject({ code: '23505' });
    expect(await ids()).toEqual([]);
  });

  it('refuses a statement after its transaction', async () => {
    await expect(insert(await db.transaction(async (sql) => sql), 1)).rejects.toThrow('has ended');
  });

  it.each([
    ['22P02', 'SELECT $1::int'],
    ['22P02', 'SELECT $1::jsonb'],
    ['23505', 'INSERT INTO notes VALUES (1, $1), (1, $1)'],
    ['23502', 'INSERT INTO notes VALUES (NULL, $1)'],
    ['42601', 'SELEC $1'],
    ['08P01', 'SELECT 1'],
  ])('reports %s for %s without the parameters, and goes on', async (code, statement) => {
    const error = await db.query(statement, ['hunter2']).catch((error) => error);
    expect(error).toMatchObject({ name: 'SqlError', code });
    expect(inspect(error, { depth: 9, showHidden: true })).not.toContain('hunter2');
    expect([db.available, await ids()]).toEqual([true, []]);
  });

  it.each(['40001', '40P01'])('reports %s as worth another try', async (code) => {
    const failed = db.query(`DO $$ BEGIN RAISE EXCEPTION USING ERRCODE = '${code}'; END $$`);
    await expect(failed).rejects.toMatchObject({ code: 'LEDGER_UNAVAILABLE' });
    expect(db.available).toBe(true);
  });

  it('recovers from a session that the server ends, keeping nothing of its transaction', async () => {
    const done = db.transaction(async (sql) => {
      await insert(sql, 1);
      await sql.query(`DO $$ BEGIN RAISE EXCEPTION USING ERRCODE = 'admin_shutdown'; END $$`);
    });
    await expect(done).rejects.toBeInstanceOf(UnavailableError);
    await until(() => db.available);
    expect(await ids()).toEqual([]);
  });

  it('finishes its work on closing, migrates forward, and refuses to go back', async () => {
    await Promise.all([insert(db, 1), db.close()]);
    await expect(ids()).rejects.toBeInstanceOf(UnavailableError);
    expect(db.available).toBe(false);

    class Broken1700000000002 extends Notes1700000000000 {}
    await expect(open([Notes1700000000000, Tags1700000000001, Broken1700000000002])).rejects.toThrow(
      'could not be migrated: relation "notes" already exists',
    );
    await (await open([Notes1700000000000, Tags1700000000001])).close();
    const error = await open([Notes1700000000000]).catch((error) => error);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain('newer release (Tags1700000000001)');

    db = await open([Notes1700000000000, Tags1700000000001]);
    expect([await ids(), await db.query('TABLE tags')]).toEqual([[1], []]);
  });
});
