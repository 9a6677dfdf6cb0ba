import { randomUUID } from 'node:crypto';
import { openHotState, type HotState } from './index.js';
import { runScript, until } from './test/helpers.js';

const LONG = 600_000;
const claim = (key: string, holder: string, atMs = 0, untilMs = atMs + 100) => ({ key, holder, atMs, untilMs });
const entry = (key: string, value: string, ttlMs = LONG) => ({ key, value, ttlMs });
const range = (length: number) => Array.from({ length }, (_, index) => `${index}`);

describe.each(['memory', 'redis'] as const)('hot state: %s', (kind) => {
  let hot: HotState;
  beforeEach(async () => {
    const url = process.env.TEST_REDIS_URL!;
    hot = await openHotState({ kind, url, namespace: randomUUID(), role: 'test', maxClaims: 100 });
    await until(() => hot.available);
  });
  afterEach(async () => {
    const { available } = hot;
    await hot.close();
    // Otherwise memory would have passed the test for Redis.
    expect(available).toBe(true);
  });

  it('grants a contested claim once, within a call and across calls', async () => {
    const answers = await Promise.all([
      hot.claim([claim('k', 'a b'), claim('k', 'c')]),
      hot.claim([claim('k', 'a b')]),
    ]);
    expect(answers).toEqual([[undefined, 'a b'], ['a b']]);
  });

  it("judges a claim by the claimant's time", async () => {
    const at = 4_000_000_000_000;
    const claims = [claim('k', 'a', at), claim('k', 'b', at + 99.5), claim('k', 'c', at + 100), claim('k', 'd', 0)];
    expect(await hot.claim(claims)).toEqual([undefined, 'a', undefined, 'c']);
  });

  it('reclaims from any holder, also to release', async () => {
    await hot.claim([claim('k', 'a'), claim('l', 'a', 0, Infinity)]);
    await hot.reclaim([claim('k', 'b'), claim('l', 'a', 0, 0)]);
    expect(await hot.claim([claim('k', 'c'), claim('l', 'c')])).toEqual(['b', undefined]);
  });

  it('keeps the latest claims and forgets the oldest', async () => {
    await hot.claim(range(250).map((key) => claim(key, 'first')));
    const latest = range(250).slice(-100);
    expect(await hot.claim(latest.map((key) => claim(key, 'second')))).toEqual(latest.map(() => 'first'));
    expect(await hot.claim([claim('0', 'second')])).toEqual([undefined]);
  });

  it('keeps values as they are, apart from other state of the same key', async () => {
    await hot.set([entry('k', '\0 "é" 😀\r\n'), entry('__proto__', '')]);
    await Promise.all([hot.claim([claim('k', 'a')]), hot.takeSlot('k', 'a', 1, LONG), hot.takeTurn('k', 1, 1)]);
    expect(await hot.get(['k', 'none', '__proto__'])).toEqual(['\0 "é" 😀\r\n', undefined, '']);
    expect(await hot.get([])).toEqual([]);
  });

  it('applies calls in the order made, however many', async () => {
    const keys = range(2500);
    const reads = keys.map((value) => (void hot.set([entry('k', value)]), hot.get(['k'])));
    void hot.set(keys.map((key) => entry(key, key)));
    void hot.delete(keys.slice(1));
    expect(await hot.get(keys)).toEqual(keys.map((key) => (key === '0' ? key : undefined)));
    expect((await Promise.all(reads)).flat()).toEqual(keys);
  });

  it('writes, reads and deletes fields in the order asked', async () => {
    const answers = await Promise.all([
      hot.getField('k', 'a'),
      hot.setFields(
        'k',
        range(3000).map((name) => [name, `é ${name}`.padEnd(Number(name) % 2999 ? 50 : 0)]),
        LONG,
      ),
      hot.getField('k', '2999'),
      hot.get(['k']),
      hot.deleteFields('k', range(3000).slice(1)),
      hot.getField('k', '2999'),
      hot.getField('k', '0'),
      hot.getField('other', '0'),
    ]);
    expect(answers).toEqual([undefined, undefined, 'é 2999', [undefined], undefined, undefined, 'é 0', undefined]);
  });

  it('lets one caller set what is absent', async () => {
    expect(await Promise.all(['a', 'b'].map((value) => hot.setIfAbsent(entry('k', value))))).toEqual([true, false]);
    expect(await hot.get(['k'])).toEqual(['a']);
  });

  it('counts, reads and resets a counter', async () => {
    const sums = await Promise.all([2 ** 50, 1, -(2 ** 50), 0.5].map((amount) => hot.add('k', amount, LONG)));
    expect(sums).toEqual([2 ** 50, 2 ** 50 + 1, 1, 1.5]);
    expect(await hot.get(['k'])).toEqual(['1.5']);
    await hot.delete(['k']);
    expect(await hot.add('k', 3, LONG)).toBe(3);
  });

  it('expires values, counters and slots', async () => {
    await hot.set([entry('value', 'v', 20.5), entry('at once', 'v', 0)]);
    await hot.add('counter', 1, LONG);
    await hot.add('counter', 1, 20);
    expect(await hot.takeSlot('k', 'a', 1, 20)).toBe(true);
    await until(async () => (await hot.get(['value', 'at once', 'counter'])).every((value) => value === undefined));
    await until(() => hot.takeSlot('k', 'b', 1, LONG));
  });

  it('spaces turns, and takes none that is too far off', async () => {
    const turns = await Promise.all([0, LONG, LONG, Infinity].map((maxWaitMs) => hot.takeTurn('k', LONG, maxWaitMs)));
    expect(turns.map(({ taken }) => taken)).toEqual([true, true, false, true]);
    expect(turns.map(({ waitMs }) => Math.round(waitMs / LONG))).toEqual([0, 1, 2, 2]);
  });

  it('spaces turns less than a millisecond apart', async () => {
    const startMs = performance.now();
    const turns = await Promise.all([LONG, ...range(900).map(() => 0.25)].map((ms) => hot.takeTurn('k', ms, Infinity)));
    const lineMs = turns[900]!.waitMs - LONG;
    expect(lineMs).toBeLessThanOrEqual(899 * 0.25 + 0.01);
    expect(lineMs).toBeGreaterThanOrEqual(899 * 0.25 - (performance.now() - startMs) - 0.01);
  });

  it('lends a limited number of slots, renews and frees them', async () => {
    const take = (holder: string, limit = 2) => hot.takeSlot('k', holder, limit, LONG);
    const taken = await Promise.all([take('z', 0), take('a'), take('b'), take('c'), take('a')]);
    expect(taken).toEqual([false, true, true, false, true]);
    await hot.freeSlot('k', 'c');
    expect(await take('c')).toBe(false);
    await hot.freeSlot('k', 'a');
    expect(await take('c')).toBe(true);
  });
});

it('bounds values in memory without evicting counters, turns or slots', async () => {
  const hot = await openHotState({ kind: 'memory', maxClaims: 1 });
  await Promise.all([hot.add('n', 1, LONG), hot.takeTurn('t', LONG, 0), hot.takeSlot('s', 'a', 1, LONG)]);
  const megabyte = 'x'.repeat(2 ** 20);
  await hot.set(range(200).map((key) => entry(key, megabyte)));
  expect((await hot.get(['0', '199', 'n'])).map((value) => value?.length)).toEqual([undefined, 2 ** 20, 1]);
  expect((await hot.takeTurn('t', LONG, 0)).taken).toBe(false);
  expect(await hot.takeSlot('s', 'b', 1, LONG)).toBe(false);
});

it('loads no database driver, and leaves nothing running once closed', async () => {
  const { lines, closed } = runScript(`
    const hot = await state.openHotState({ kind: 'redis', url: '${process.env.TEST_REDIS_URL}', namespace: 'n', role: 'r', maxClaims: 1 });
    await hot.close();
    const loaded = Object.keys((await import('node:module')).createRequire(process.cwd() + '/').cache).join();
    console.log(['ioredis', 'pg', 'typeorm'].filter((name) => loaded.includes('node_modules/' + name + '/')).join());`);
  await closed;
  expect(lines).toEqual(['ioredis']);
});
