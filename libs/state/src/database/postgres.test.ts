import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { inspect } from 'node:util';
import { startInfra } from '#dev/infra';
import { deferred, log, SetupError, UnavailableError } from '#support';
import { openDatabase, type Database } from '../index.js';
import { Notes1700000000000, until } from '../test/helpers.js';
import { schemaOf } from './postgres.js';

const URL_OF_SHARED = process.env.TEST_DATABASE_URL!;
const opened: Database[] = [];
const warn = jest.spyOn(log, 'warn').mockImplementation(() => {});
afterAll(() => Promise.all(opened.map((db) => db.close())));

async function open(namespace: string = randomUUID(), url = URL_OF_SHARED) {
  const db = await openDatabase({ kind: 'postgres', url, namespace, migrations: [Notes1700000000000] });
  opened.push(db);
  return db;
}

async function ready(namespace?: string, url?: string) {
  const db = await open(namespace, url);
  await until(() => db.available);
  return db;
}

const succeeds = (work: Promise<unknown>) => work.then(Boolean, () => false);

it('migrates once for concurrent starters, in a schema of their own', async () => {
  const namespace = randomUUID();
  const [first, , , other] = await Promise.all([ready(namespace), ready(namespace), ready(namespace), ready()]);
  await first.query('INSERT INTO notes VALUES (1)');
  expect(await first.query('SELECT current_schema(), name FROM migrations')).toEqual([
    { current_schema: namespace, name: 'Notes1700000000000' },
  ]);
  expect(await other.query('TABLE notes')).toEqual([]);
  expect(warn).not.toHaveBeenCalled();
});

it("copies where the URL sets pg's own query_timeout", async () => {
  const url = new URL(URL_OF_SHARED);
  url.searchParams.set('query_timeout', '10000');
  const db = await ready(undefined, url.href);
  const copy = () => db.copy('COPY notes (id) FROM STDIN', [Buffer.from('1\n')]);
  await copy();
  await expect(copy()).rejects.toMatchObject({ code: '23505' });
  expect(await db.query('SELECT id FROM notes')).toEqual([{ id: 1 }]);
});

it('gives namespaces that sanitise alike different schemas', () => {
  const schemas = ['a_b', 'a.b', 'a"b', 'pg_x', '', 'x'.repeat(64), 'x'.repeat(65)].map(schemaOf);
  expect(new Set(schemas).size).toBe(7);
  for (const schema of schemas) expect(schema).toMatch(/^(?!pg_)[\w-]{1,63}$/);
});

it('names a bad URL or login without the password', async () => {
  const invalid = await open('n', 'postgres://me:hunter2@127.0.0.1:port/db').catch((error) => error);
  expect(invalid).toBeInstanceOf(SetupError);
  const db = await open('n', Object.assign(new URL(URL_OF_SHARED), { password: 'hunter2' }).href);
  const failure = () => db.query('SELECT 1').catch((error) => error);
  await until(async () => /password authentication failed/.test((await failure()).message));
  expect(inspect([invalid, await failure(), warn.mock.calls], { depth: 9 })).not.toContain('hunter2');
});

// These wait out real timeouts, so they run side by side.
it.concurrent(
  'starts before its server, and outlives a crash and a hang',
  async () => {
    const infra = await startInfra({ postgres: true });
    const [server, url] = [infra.postgres!, infra.env.REACH_DATABASE_URL];
    try {
      const admin = await ready('admin', url);
      await admin.query('ALTER SYSTEM SET synchronous_commit = off');
      await admin.close();
      await server.kill();

      const db = await open('late', url);
      await expect(db.query('SELECT 1')).rejects.toMatchObject({ code: 'LEDGER_UNAVAILABLE' });
      await server.start();
      await until(() => db.available);
      expect(await db.query('SHOW synchronous_commit')).toEqual([{ synchronous_commit: 'on' }]);
      await db.query('INSERT INTO notes VALUES (1)');

      for (const signal of ['SIGKILL', 'SIGSTOP'] as const) {
        await server.kill(signal);
        await expect(db.transaction((sql) => sql.query('SELECT 1'))).rejects.toBeInstanceOf(UnavailableError);
        expect(db.available).toBe(false);
        await (signal === 'SIGKILL' ? server.start() : server.kill('SIGCONT'));
        await until(() => db.available);
        expect(await db.query('SELECT id FROM notes')).toEqual([{ id: 1 }]);
      }
    } finally {
      await infra.down();
    }
  },
  120_000,
);

it.concurrent('takes its locks from a transaction that has paused', async () => {
  const db = await ready();
  const done = db.transaction(async (sql) => {
    await sql.query(`INSERT INTO notes VALUES (1, 'paused')`);
    await until(() => succeeds(db.query(`INSERT INTO notes VALUES (1, 'other')`)));
  });
  await expect(done).rejects.toBeInstanceOf(UnavailableError);
  expect(await db.query('SELECT body FROM notes')).toEqual([{ body: 'other' }]);
});

it.concurrent('takes its locks from a client that stopped halfway through a statement', async () => {
  const { hostname, port } = new URL(URL_OF_SHARED);
  const sockets: Socket[] = [];
  const proxy = createServer((client) => {
    const server = connect(Number(port), hostname);
    sockets.push(...[client, server].map((socket) => socket.on('error', () => {})));
    server.pipe(client);
    let passed = 0;
    client.on('data', (bytes) => (passed += bytes.length) < 200_000 && server.write(bytes));
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  try {
    const namespace = randomUUID();
    const url = Object.assign(new URL(URL_OF_SHARED), { port: (proxy.address() as AddressInfo).port }).href;
    const [stalled, db] = await Promise.all([ready(namespace, url), ready(namespace)]);
    const locked = deferred<unknown>();
    const failure = stalled
      .transaction(async (sql) => {
        locked.resolve(await sql.query(`INSERT INTO notes VALUES (1, 'stalled')`));
        await sql.query('SELECT length($1)', ['x'.repeat(1_000_000)]);
      })
      .catch((error) => error);
    await locked.promise;
    await until(() => succeeds(db.query(`INSERT INTO notes VALUES (1, 'other')`)));
    expect(await failure).toBeInstanceOf(UnavailableError);
  } finally {
    proxy.close();
    for (const socket of sockets) socket.destroy();
  }
});
