import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { IdMaker } from '#events';
import { planFlow } from '#flows';
import { openDatabase, type Database } from '#state';
import { untilAvailable } from '#support';
import { archive, createDays, DAY_MS, findRecord, HistoryPage, listRecords, MIGRATIONS, PageWriter } from './index.js';

const START = Date.UTC(2027, 0, 1, 23, 59);
const ids = new IdMaker();
const SNAPSHOTS = Array.from({ length: 300 }, (_, n) => {
  const id = ids.next(START + n * 400);
  const eventType = n % 37 === 0 ? '稀 有' : n % 2 ? 'A' : 'B';
  const event = { eventId: id, eventType, source: `s${n % 3}`, occurredAt: 0, priority: 'normal' as const };
  const targets = [{ agent: 'common' }, ...(n % 50 === 0 ? [{ agent: 'rare' }] : [])];
  const flow = planFlow({ id, event }, [{ routeId: n < 20 ? 'early' : 'late', matchWhen: {}, targets }], 0);
  return { flow: { ...flow, status: 'succeeded' as const, version: 1 }, payload: '{}' };
});

describe.each(['postgres', 'embedded'] as const)('history, %s', (kind) => {
  const [dir, namespace] = [mkdtempSync(join(tmpdir(), 'reach-ledger-')), `t${randomBytes(5).toString('hex')}`];
  let db: Database;
  beforeAll(async () => {
    db = await openDatabase({ kind, dir, namespace, url: process.env.TEST_DATABASE_URL!, migrations: MIGRATIONS });
    await untilAvailable('connect', () => db.query('SELECT 1'));
    await createDays(db, [START, START + DAY_MS]);
    for (const rest of [0, 1])
      await new PageWriter(db).write(HistoryPage.of(SNAPSHOTS.filter((_, n) => n % 2 === rest)));
  });
  afterAll(async () => {
    await db.query(`DROP SCHEMA IF EXISTS ${namespace} CASCADE`);
    await db.close();
    rmSync(dir, { recursive: true });
  });

  it('lists what a scan would find, in order', async () => {
    const bound = fc.constantFrom('0', '~', ...SNAPSHOTS.flatMap(({ flow: { id } }) => [id, id.slice(0, 9)]));
    const filters = fc.record(
      {
        agent: fc.constantFrom('common', 'rare', 'none'),
        eventTypes: fc.subarray(['A', 'B', '稀 有', 'none']),
        origins: fc.subarray(['s0', 's1'], { minLength: 1 }),
        routeId: fc.constantFrom('early', 'late'),
        afterId: bound,
        beforeId: bound,
      },
      { requiredKeys: [] },
    );
    const orders = fc.constantFrom('ASC' as const, 'DESC' as const);
    let found = 0;
    await fc.assert(
      fc.asyncProperty(filters, orders, fc.integer({ min: 1, max: 30 }), async (filter, order, limit) => {
        const { agent = 'common', eventTypes, origins, routeId, afterId = '', beforeId = '~' } = filter;
        const expected = SNAPSHOTS.map(({ flow }) => flow)
          .filter(({ id, runs }) => id > afterId && id < beforeId && runs.some((run) => run.agent === agent))
          .filter(
            ({ event }) => (eventTypes?.includes(event.eventType) ?? true) && (origins?.includes(event.source) ?? true),
          )
          .filter(({ plans }) => (routeId ?? plans[0]!.routeId) === plans[0]!.routeId)
          .map(({ id }) => id);
        if (order === 'DESC') expected.reverse();
        const { snapshots, more } = await listRecords(db, filter, { limit, order });
        expect(snapshots.map(({ flow }) => flow.id)).toEqual(expected.slice(0, limit));
        expect(more).toBe(expected.length > limit);
        found += snapshots.length;
      }),
      { seed: 1, numRuns: 200 },
    );
    expect(found).toBeGreaterThan(200);
  });

  it('stores the same row by COPY as by a statement, whatever the text', async () => {
    const text = fc.string({ unit: 'binary', minLength: 1 });
    const row = async (id: string) => (await db.query('DELETE FROM history WHERE id = $1 RETURNING *', [id]))[0];
    await fc.assert(
      fc.asyncProperty(text, fc.nat(2 ** 20), fc.nat(), async (name, generation, windowMs) => {
        const { flow } = SNAPSHOTS[1]!;
        const event = { ...flow.event, eventId: `${name}\t`, bizKey: name, eventType: `\\${name}\n` };
        const snapshot = {
          flow: { ...flow, id: ids.next(START), event, generation, windowMs, claim: 'claim' },
          payload: JSON.stringify({ name }),
        };
        const page = HistoryPage.of([snapshot]);
        expect(page.snapshots()).toEqual([snapshot]);
        await new PageWriter(db).write(page);
        const copied = await row(snapshot.flow.id);
        await archive(db, [snapshot]);
        expect(copied).toMatchObject({ payload: snapshot.payload });
        expect(copied).toEqual(await row(snapshot.flow.id));
      }),
      { seed: 1, numRuns: 25 },
    );
  });

  it('names the days that a page lacks, and stores it once they exist', async () => {
    const { flow, payload } = SNAPSHOTS[1]!;
    const [id, writer] = [new IdMaker().next(START + 9 * DAY_MS), new PageWriter(db)];
    const page = HistoryPage.of([{ flow: { ...flow, id, event: { ...flow.event, eventType: 'later' } }, payload }]);
    await expect(writer.write(page)).rejects.toMatchObject({ timesMs: [START + 9 * DAY_MS] });
    await createDays(db, [START + 9 * DAY_MS]);
    await writer.write(page);
    const { snapshots } = await listRecords(db, { eventTypes: ['later'] }, { limit: 5, order: 'ASC' });
    expect(snapshots.map(({ flow }) => flow.id)).toEqual([id]);
  });

  it('keeps the furthest copy of a flow that is archived again', async () => {
    const { flow, payload } = SNAPSHOTS[0]!;
    const copy = (version: number) => ({ flow: { ...flow, version }, payload });
    await new PageWriter(db).write(HistoryPage.of([copy(3), copy(2)]));
    await new PageWriter(db).write(HistoryPage.of([copy(1)]));
    expect((await findRecord(db, flow.id))!.flow.version).toBe(3);
  });
});
