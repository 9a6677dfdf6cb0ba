import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openDatabase, type Database } from '#state';
import { untilAvailable } from '#support';
import { MIGRATIONS } from '../../index.js';

/** Gives the tests of the enclosing block a ledger of their own. */
export function withLedger(kind: 'postgres' | 'embedded', take: (db: Database) => void): void {
  const namespace = `t${randomBytes(5).toString('hex')}`;
  let [dir, db] = ['', undefined as Database | undefined];
  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), 'reach-commons-'));
    db = await openDatabase({ kind, dir, namespace, url: process.env.TEST_DATABASE_URL!, migrations: MIGRATIONS });
    await untilAvailable('connect', () => db!.query('SELECT 1'));
    take(db);
  });
  afterAll(async () => {
    await db!.query(`DROP SCHEMA IF EXISTS ${namespace} CASCADE`);
    await db!.close();
    rmSync(dir, { recursive: true });
  });
}
