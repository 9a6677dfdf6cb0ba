import { IdMaker } from '#events';
import type { Database } from '#state';
import { DAY_MS } from '../history.js';
import {
  compressMemory,
  failuresOf,
  listBundles,
  listEntries,
  readBundle,
  recordEntries,
  walkChain,
  type NewEntry,
} from './index.js';
import { withLedger } from './test/ledger.js';

describe.each(['postgres', 'embedded'] as const)('shared memory, %s', (kind) => {
  let db: Database;
  withLedger(kind, (opened) => (db = opened));

  const ids = new IdMaker();
  const event = (eventId?: string, ...ancestors: string[]) => {
    const id = ids.next();
    return { id, event: { eventId: eventId ?? id }, lineage: { ancestors } };
  };
  const entry = (more: Partial<NewEntry>): NewEntry => ({
    key: 'k',
    at: Date.now(),
    agent: 'a',
    kind: 'change',
    action: 'x',
    about: event(),
    ...more,
  });

  it('keeps any text as it is, and a key once', async () => {
    const target = `'; --\n\t\u0000,#${'長'.repeat(400)}`;
    const given = entry({ target, action: '%', detail: { big: 2n ** 70n } });
    await recordEntries(db, [given, given]);
    await recordEntries(db, [{ ...given, reason: 'again' }]);
    const found = await listEntries(db, { target, action: '%' }, 10);
    expect(
      found.map(({ target, reason, detail }) => [target, reason, String((detail as { big: bigint }).big)]),
    ).toEqual([[target, undefined, String(2n ** 70n)]]);
  });

  it('says why something failed, commonest cause first, and whether it has worked since', async () => {
    const at = Date.now();
    const failure = (agent: string, reason: string) => entry({ at, kind: 'failure', action: 'zip', agent, reason });
    await recordEntries(db, [
      entry({ at, kind: 'completion', action: 'zip' }),
      failure('a', 'full'),
      failure('b', 'full'),
      failure('a', 'locked'),
    ]);
    expect(await failuresOf(db, { action: 'zip' })).toMatchObject({
      failed: true,
      reasons: [
        { reason: 'full', count: 2, agents: ['b', 'a'] },
        { reason: 'locked', count: 1 },
      ],
      last: { reason: 'locked' },
      completedSince: false,
    });
    await recordEntries(db, [entry({ at, kind: 'completion', action: 'zip', agent: 'b' })]);
    expect((await failuresOf(db, { action: 'zip', agent: 'b' })).completedSince).toBe(true);
    expect(await failuresOf(db, { action: 'zip', since: at + 1 })).toMatchObject({ failed: false, reasons: [] });
  });

  it('walks a chain through lineage and related events, and out of a circle', async () => {
    const [root, aside] = [event('root'), event('aside')];
    const parent = event('parent', root.id);
    const child = event('child', root.id, parent.id);
    await recordEntries(db, [
      entry({ about: root }),
      entry({ about: parent }),
      entry({ about: child, related: ['aside', 'root'] }),
      entry({ about: aside, related: ['child', 'unheard of'] }),
    ]);
    const { links, truncated } = await walkChain(db, 'child');
    expect(links.map(({ eventId, depth, causeOf, verified }) => [eventId, depth, causeOf, verified])).toEqual([
      ['child', 0, undefined, true],
      ['parent', 1, 'child', true],
      ['aside', 1, 'child', false],
      ['root', 2, 'parent', true],
      ['unheard of', 2, 'aside', false],
    ]);
    expect(truncated).toBe(false);
  });

  it('cuts a long chain short, and says so', async () => {
    await recordEntries(
      db,
      Array.from({ length: 60 }, (_, n) => entry({ about: event(`long${n}`), related: [`long${n + 1}`] })),
    );
    const { links, truncated } = await walkChain(db, 'long0');
    expect([links.length, truncated]).toEqual([50, true]);
  });

  it('keeps seven days hot, and compresses the rest by day and kind without losing a word', async () => {
    const now = Date.now();
    const aged = (days: number, kind: NewEntry['kind'], count: number) =>
      Array.from({ length: count }, (_, n) => entry({ at: now - days * DAY_MS, kind, agent: 'old', detail: { n } }));
    await recordEntries(db, [
      ...aged(10, 'failure', 1200),
      ...aged(9, 'failure', 2),
      ...aged(9, 'decision', 3),
      ...aged(6.99, 'failure', 1),
    ]);
    const [hot, ...old] = await listEntries(db, { agent: 'old' }, 2000);
    await Promise.all([compressMemory(db), compressMemory(db)]);

    expect(await listEntries(db, { agent: 'old' }, 2000)).toEqual([hot]);
    const bundles = await listBundles(db, {}, 100);
    expect(bundles.map(({ kind, count }) => `${kind} ${count}`).slice(0, 2)).toEqual(['decision 3', 'failure 2']);
    const read = (await Promise.all(bundles.map(({ bundleId }) => readBundle(db, bundleId)))).flatMap((each) => each!);
    expect(read.sort((a, b) => (a.entryId < b.entryId ? 1 : -1))).toEqual(old);
    expect(bundles.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThan(JSON.stringify(old).length / 5);
    expect(await listBundles(db, { kind: 'failure', since: now - 9.5 * DAY_MS }, 100)).toMatchObject([{ count: 2 }]);
  });
});
