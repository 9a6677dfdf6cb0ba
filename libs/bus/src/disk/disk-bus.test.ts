import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { open as openFile } from 'node:fs/promises';
import { join } from 'node:path';
import { deferred } from '#support';
import { openBus } from '../index.js';
import { collect, diskOptions, numbered, open, publishApart, until } from '../test/helpers.js';

const [work, stuck] = [{ name: 'work' }, { name: 'stuck' }];
const megabyte = 'x'.repeat(1 << 20);

let options;
const files = () => readdirSync(options.dir).map((name) => join(options.dir, name));
const folderBytes = () =>
  files().reduce((sum, path) => sum + (statSync(path, { throwIfNoEntry: false })?.size ?? 0), 0);
beforeEach(() => (options = diskOptions()));
afterEach(() => jest.restoreAllMocks());

async function spyOnSync() {
  const handle = await openFile(__filename);
  await handle.close();
  return jest.spyOn(Object.getPrototypeOf(handle), 'datasync');
}

/** The file as a crash would leave it, with one flush for each group of topics. */
async function crashedFile(...flushes) {
  const bus = await open(options);
  for (const flush of flushes) await Promise.all(flush.map((name) => bus.publish({ name }, `${name}-message`)));
  const bytes = readFileSync(files()[0]);
  await bus.close();
  return bytes;
}

async function backlogAfter(bytes, names) {
  writeFileSync(files()[0], bytes);
  const bus = await openBus(options);
  const topics = names.map((name) => ({ name }));
  return bus.backlog('group', topics).finally(() => bus.close());
}

const damaged = (bytes, text) => Buffer.from(bytes.toString('latin1').replace(text, text.toUpperCase()), 'latin1');

it('syncs once for all topics, and neither confirms nor delivers before', async () => {
  const bus = await open(options);
  const { got, has } = collect(bus, [work, stuck]);
  const disk = deferred();
  const sync = (await spyOnSync()).mockReturnValueOnce(disk.promise);
  let confirmed = false;
  void Promise.race([bus.publish(work, 'a'), bus.publish(stuck, 'b')]).then(() => (confirmed = true));
  await until(() => sync.mock.calls.length > 0);
  await bus.publish({ name: 'replies', transient: true }, 'does not wait for the disk');
  expect([confirmed, got]).toEqual([false, []]);
  disk.resolve();
  await has(2);
  expect([confirmed, sync.mock.calls.length]).toEqual([true, 1]);
});

it('refuses offers while the disk fails, and then stores each message once', async () => {
  const bus = await open(options);
  const sync = (await spyOnSync()).mockRejectedValue(new Error('ENOSPC'));
  const write = bus.publish(work, 'kept');
  await until(() => !bus.available);
  await expect(bus.offer(work, 'refused')).rejects.toMatchObject({ code: 'BUS_UNAVAILABLE' });
  sync.mockRestore();
  await write;
  await bus.close();
  expect(await (await open(options)).backlog('group', [work])).toEqual({ work: 1 });
});

it('cuts off a last write that is torn at any byte, or has a hole', async () => {
  const bytes = await crashedFile(['a'], ['b', 'c']);
  const [endOfA, endOfB] = ['a-message', 'b-message'].map((text) => bytes.indexOf(text) + text.length);
  for (let length = endOfA; length < bytes.length; length++) {
    const expected = { a: 1, b: Number(length >= endOfB), c: 0 };
    expect(await backlogAfter(bytes.subarray(0, length), ['a', 'b', 'c'])).toEqual(expected);
  }
  expect(await backlogAfter(damaged(bytes, 'b-message'), ['a', 'b', 'c'])).toEqual({ a: 1, b: 0, c: 0 });
});

it('refuses damage to confirmed writes, and a newer format, and changes nothing', async () => {
  const bytes = await crashedFile(['a'], ['b']);
  const closedCleanly = readFileSync(files()[0]);
  await expect(backlogAfter(damaged(bytes, 'a-message'), [])).rejects.toThrow(/\.log is corrupt at byte \d+/);
  expect(statSync(files()[0]).size).toBe(bytes.length);
  await expect(backlogAfter(damaged(closedCleanly, 'b-message'), [])).rejects.toThrow('corrupt');
  await expect(backlogAfter('reach-bus 2\n', [])).rejects.toThrow('is in format 2');
});

it('refuses a folder that has lost a file', async () => {
  const bus = await open(options);
  await publishApart(bus, work, Array(20).fill(megabyte));
  await bus.close();
  rmSync(files()[0]);
  await expect(openBus(options)).rejects.toThrow('A file is missing');
});

it('frees the space of consumed messages although another topic is stuck in every file', async () => {
  const bus = await open(options);
  collect(bus, [work], { onBatch: (_topic, deliveries) => deliveries.forEach((delivery) => delivery.ack()) });
  for (const message of numbered(100)) await Promise.all([bus.publish(work, megabyte), bus.publish(stuck, message)]);
  await until(async () => (await bus.backlog('group', [work])).work === 0 && folderBytes() < 35 << 20);
  await bus.close();

  const { messages, has } = collect(await open(options), [work, stuck], { ack: true, maxPending: 7 });
  await has(100);
  expect(messages()).toEqual(numbered(100));
  await until(() => files().length === 1);
});

it('keeps the newest of a transient topic, within a limit and off the disk', async () => {
  const [bus, calls] = [await open(options), { name: 'calls', transient: true }];
  await publishApart(bus, calls, [...Array(50).fill(megabyte), 'newest']);
  const { messages } = collect(bus, [calls]);
  await until(() => messages().at(-1) === 'newest');
  expect(messages()).toHaveLength(32);
  expect(folderBytes()).toBeLessThan(100);
});

it('allows a topic one subscriber', async () => {
  const bus = await open(options);
  collect(bus, [work]);
  expect(() => collect(bus, [work])).toThrow('already has a subscriber');
});

it('has every confirmed message after kill -9', async () => {
  const writer = `
    const { writeSync } = await import('node:fs');
    const bus = await (await import('#bus')).openBus(${JSON.stringify(options)});
    for (let n = Number(process.argv[1]); n < 1e6; ) {
      await Promise.all(Array.from({ length: 100 }, () => bus.publish({ name: 'work' }, String(n++).padEnd(500))));
      writeSync(1, n + '\\n');
    }`;
  let confirmed = 0;
  for (const goal of [2000, 9000, 40_000]) {
    const args = ['--input-type=module', '-e', writer, String(confirmed)];
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    child.stdout.on('data', (lines) => {
      confirmed = Math.max(confirmed, ...String(lines).split('\n').map(Number));
      if (confirmed >= goal) child.kill('SIGKILL');
    });
    expect(await once(child, 'close')).toEqual([null, 'SIGKILL']);
  }
  const { messages } = collect(await open(options), [work], { ack: true });
  await until(() => Number(messages().at(-1)) >= confirmed - 1);
  expect([...new Set(messages().map(Number))].slice(0, confirmed)).toEqual([...Array(confirmed).keys()]);
});
