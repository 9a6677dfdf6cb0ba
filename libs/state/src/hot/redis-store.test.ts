import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import { freePort, startInfra, type Infra } from '#dev/infra';
import { log, SetupError } from '#support';
import { openHotState, type HotState } from '../index.js';
import { until } from '../test/helpers.js';

const LONG = 600_000;
let infra: Infra;
let namespace: string;
let opened: HotState[];
let logged: () => string[];

async function open(role = 'router', url = infra.env.REACH_REDIS_URL!) {
  opened.push(await openHotState({ kind: 'redis', url, namespace, role, maxClaims: 100 }));
  return opened.at(-1)!;
}

/** Opening waits for Redis for a second at most. */
async function ready(role?: string) {
  const hot = await open(role);
  await until(() => hot.available);
  return hot;
}

async function command(name: string, ...args: (string | number)[]) {
  const redis = new Redis(infra.env.REACH_REDIS_URL!);
  return redis.call(name, ...args).finally(() => redis.disconnect());
}

beforeAll(async () => void (infra = await startInfra({ redis: true })));
afterAll(() => infra.down());
beforeEach(() => {
  [namespace, opened] = [randomUUID(), []];
  const lines: string[] = [];
  for (const level of ['warn', 'info'] as const) {
    jest.spyOn(log, level).mockImplementation((...args: unknown[]) => void lines.push(args.at(-1) as string));
  }
  logged = () => lines;
});
afterEach(async () => {
  await Promise.all(opened.map((hot) => hot.close()));
  await infra.redis!.start();
});

it.each([
  ['down', () => infra.redis!.kill(), () => infra.redis!.start()],
  ['hung', () => infra.redis!.kill('SIGSTOP'), () => infra.redis!.kill('SIGCONT')],
  ['full', () => command('config', 'set', 'maxmemory', 1), () => command('config', 'set', 'maxmemory', 0)],
  [
    'read-only',
    async () => command('replicaof', '127.0.0.1', await freePort()),
    () => command('replicaof', 'no', 'one'),
  ],
])('works from memory while Redis is %s, and returns by itself', async (_state, leave, comeBack) => {
  const hot = await ready();
  await leave();
  let late: HotState;
  try {
    expect(await Promise.all([hot.add('n', 1, LONG), hot.add('n', 1, LONG)])).toEqual([1, 2]);
    expect(hot.available).toBe(false);
    late = await open();
    expect([late.available, await late.add('n', 5, LONG)]).toEqual([false, 5]);
    // Opening may return before a silent Redis has been given up.
    await until(() => logged().length >= 2);
  } finally {
    await comeBack();
  }
  await until(() => hot.available && late.available);
  await hot.set([{ key: 'k', value: 'shared', ttlMs: LONG }]);
  expect(await late.get(['k'])).toEqual(['shared']);
  const [away, back] = ['Redis is away; memory stands in', 'Redis is back'];
  expect(logged()).toEqual([away, away, back, back]);
});

it('stays with Redis through a flush of data and scripts', async () => {
  const hot = await ready();
  await hot.add('n', 1, LONG);
  await command('flushall');
  await command('script', 'flush');
  expect([await hot.add('n', 1, LONG), hot.available, logged()]).toEqual([1, true, []]);
});

it('does not mistake its own stall for an absence', async () => {
  const hot = await ready();
  const sum = hot.add('n', 1, LONG);
  await new Promise(setImmediate);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  expect([await sum, hot.available, logged()]).toEqual([1, true, []]);
});

it("keeps to its share of its role's limits while away", async () => {
  await ready('gateway');
  await (await ready()).close();
  await ready();
  const hot = await ready();
  await infra.redis!.kill();
  const slots = await Promise.all([...'abcdef'].map((holder) => hot.takeSlot('k', holder, 6, LONG)));
  expect(slots.filter(Boolean)).toHaveLength(3);
  expect(await hot.takeSlot('single', 'a', 1, LONG)).toBe(true);
  await hot.takeTurn('k', LONG, 0);
  expect(Math.round((await hot.takeTurn('k', LONG, 0)).waitMs / LONG)).toBe(2);
});

it('brings back no value or slot that was given up while away', async () => {
  const hot = await ready();
  await hot.set(['deleted', 'replaced', 'kept'].map((key) => ({ key, value: 'old', ttlMs: LONG })));
  await hot.takeSlot('k', 'a', 1, LONG);
  await command('config', 'set', 'maxmemory', 1);
  await hot.set([{ key: 'replaced', value: 'new', ttlMs: LONG }]);
  await Promise.all([hot.delete(['deleted']), hot.freeSlot('k', 'a')]);
  await command('config', 'set', 'maxmemory', 0);
  await until(() => hot.available);
  expect(await hot.get(['deleted', 'replaced', 'kept'])).toEqual([undefined, undefined, 'old']);
  expect(await hot.takeSlot('k', 'b', 1, LONG)).toBe(true);
});

it('leaves no key without an expiry', async () => {
  const hot = await ready();
  await hot.claim(Array.from({ length: 150 }, (_, key) => ({ key: `${key}`, holder: 'a', atMs: 0, untilMs: 1 })));
  await Promise.all([hot.takeTurn('k', LONG, 0), hot.takeSlot('k', 'a', 1, LONG), hot.add('k', 1, LONG)]);
  await hot.setFields('k', [['a', 'b']], LONG);
  const keys = (await command('keys', `*${namespace}*`)) as string[];
  expect(keys.length).toBeGreaterThanOrEqual(7);
  expect(await Promise.all(keys.map((key) => command('pttl', key)))).not.toContain(-1);
});

it('refuses a bad URL without quoting it', async () => {
  const error = await open('router', 'redis://:hunter2@127.0.0.1:port').catch((error) => error);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).not.toContain('hunter2');
});
