import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { IdMaker } from '#events';
import { ownershipOf, planFlow } from '#flows';
import { openDatabase, type Database } from '#state';
import { untilAvailable } from '#support';
import {
  applyRetention,
  archive,
  beginFirstWrites,
  createDays,
  DAY_MS,
  findRecord,
  insertFlows,
  MIGRATIONS,
} from './index.js';

describe.each(['postgres', 'embedded'] as const)('retention, %s', (kind) => {
  const [dir, namespace] = [mkdtempSync(join(tmpdir(), 'reach-ledger-')), `t${randomBytes(5).toString('hex')}`];
  let db: Database;
  beforeAll(async () => {
    db = await openDatabase({ kind, dir, namespace, url: process.env.TEST_DATABASE_URL!, migrations: MIGRATIONS });
    await untilAvailable('connect', () => db.query('SELECT 1'));
  });
  afterAll(async () => {
    await db.query(`DROP SCHEMA IF EXISTS ${namespace} CASCADE`);
    await db.close();
    rmSync(dir, { recursive: true });
  });

  async function store(daysAgo: number, status: 'succeeded' | 'dead', windowDays = 1) {
    const atMs = Date.now() - daysAgo * DAY_MS;
    const id = new IdMaker().next(atMs);
    const event = {
      eventId: id,
      eventType: 'A',
      source: 's',
      bizKey: id,
      occurredAt: atMs,
      priority: 'normal' as const,
    };
    const route = {
      routeId: 'r',
      matchWhen: {},
      targets: [{ agent: 'a' }],
      deduplicate: { ttlSec: windowDays * 86_400 },
    };
    const snapshot = { flow: { ...planFlow({ id, event }, [route], atMs), status }, payload: '{}' };
    const write = {
      scope: id,
      key: 'k',
      eventId: id,
      runKey: 'a',
      toolId: 't',
      execution: 'e',
      sender: id,
      repeatable: false,
      leaseMs: 1,
    };
    await beginFirstWrites(db, [{ ...write, ownership: ownershipOf(snapshot.flow) }]);
    await createDays(db, [atMs]);
    await archive(db, [snapshot]);
    if (status === 'dead') await insertFlows(db, [{ ...snapshot, wakeAt: undefined }]);
    return id;
  }

  it('drops old days, and keeps dead letters with all that their replay rests on', async () => {
    const ids = [
      await store(29, 'succeeded'),
      await store(40, 'succeeded'),
      await store(40, 'dead'),
      await store(40, 'succeeded', 90),
    ];
    await applyRetention(db, 30);
    const has = async (table: string, column: string, id: string) =>
      (await db.query(`SELECT FROM ${table} WHERE ${column} = $1`, [id])).length > 0;
    const kept = await Promise.all(
      ids.map(async (id) => [
        !!(await findRecord(db, id)),
        await has('effects', 'scope', id),
        await has('owners', 'id', id),
      ]),
    );
    expect(kept).toEqual([
      [true, true, true],
      [false, false, false],
      [true, true, true],
      [false, false, true],
    ]);
  });
});
