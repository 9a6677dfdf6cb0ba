import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { log, SetupError, UnavailableError } from '#support';
import { openDatabase, type Database } from '../index.js';
import { Notes1700000000000, runScript, tempFolder, until } from '../test/helpers.js';

const dir = tempFolder();
const open = (folder = dir) => openDatabase({ kind: 'embedded', dir: folder, migrations: [Notes1700000000000] });
let db: Database | undefined;

beforeAll(async () => {
  // What a crash during the first start leaves.
  mkdirSync(join(dir, 'pgdata.new'));
  writeFileSync(join(dir, 'pgdata.new/PG_VERSION'), '');
  await (await open()).close();
});
afterEach(() => db?.close());

it('syncs the log to disk for every commit', async () => {
  const { lines, closed } = runScript(`
    const fs = (await import('node:fs')).default;
    const { fsyncSync } = fs;
    let syncs = 0;
    fs.fsyncSync = (fd) => (syncs++, fsyncSync(fd));
    (await import('node:module')).syncBuiltinESMExports();
    const { openPglite } = await import('./dist/libs/state/src/embedded/pglite.js');
    const pglite = await openPglite(${JSON.stringify(dir)}, console.error);
    for (const statement of ['INSERT INTO reach.notes VALUES (-$1::int)', 'SELECT $1::int']) {
      syncs = 0;
      for (let id = 1; id <= 20; id++) await pglite.query(statement, [id]);
      console.log(syncs);
    }
    await pglite.close();`);
  await closed;
  expect(lines).toEqual(['20', '0']);
});

it('keeps every commit, and no part of another, through kill -9', async () => {
  const writer = runScript(`
    class Notes1700000000000 {}
    const db = await state.openDatabase({ kind: 'embedded', dir: ${JSON.stringify(dir)}, migrations: [Notes1700000000000] });
    for (let id = 1; id < 200000; id += 2) {
      await db.transaction(async (sql) => {
        for (const one of [id, id + 1]) await sql.query('INSERT INTO notes VALUES ($1)', [one]);
      });
      console.log(id + 1);
    }`);
  await until(() => writer.lines.length > 100).finally(writer.kill);
  db = await open();
  const [row] = await db.query<{ count: number; max: number }>('SELECT count(*), max(id) FROM notes WHERE id > 0');
  expect(row!.count).toBeGreaterThanOrEqual(Number(writer.lines.at(-1)));
  expect([row!.max, row!.count % 2]).toEqual([row!.count, 0]);
});

it('vacuums dead rows and recycles the log', async () => {
  db = await open();
  const segments = () => readdirSync(join(dir, 'pgdata/pg_wal')).sort();
  const [oldest] = segments();
  await db.query(`CREATE TABLE churn AS SELECT repeat('x', 1500) FROM generate_series(1, 60000)`);
  await db.query('DELETE FROM churn');
  await until(() => !segments().includes(oldest!));
  const vacuumed = `SELECT 1 FROM pg_stat_user_tables WHERE relname = 'churn' AND vacuum_count > 0 AND n_dead_tup = 0`;
  await until(async () => (await db!.query(vacuumed)).length > 0);
  const size = () => db!.query(`SELECT pg_relation_size('churn')`);
  const before = await size();
  await db.query(`INSERT INTO churn SELECT repeat('x', 1500) FROM generate_series(1, 1000)`);
  expect(await size()).toEqual(before);
});

it('restarts an engine that has died', async () => {
  for (const level of ['warn', 'error', 'info'] as const) jest.spyOn(log, level).mockImplementation(() => {});
  db = await open();
  await db.query(`INSERT INTO notes VALUES (0, 'kept')`);
  const died = db.query('SET exit_on_error = on; SELECT 1 / 0');
  await expect(died).rejects.toBeInstanceOf(UnavailableError);
  await until(() => db!.available);
  expect(await db.query('SELECT body FROM notes WHERE id = 0')).toEqual([{ body: 'kept' }]);
});

it("refuses another major's folder and leaves it alone", async () => {
  const old = join(dir, 'old');
  mkdirSync(join(old, 'pgdata'), { recursive: true });
  writeFileSync(join(old, 'pgdata/PG_VERSION'), '16\n');
  const error = await open(old).catch((error) => error);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toContain('made by PostgreSQL 16');
  expect(readdirSync(join(old, 'pgdata'))).toEqual(['PG_VERSION']);
});
