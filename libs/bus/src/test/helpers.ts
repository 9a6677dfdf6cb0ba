import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { log, sleep } from '#support';
import { openBus, type Bus, type BusOptions, type Delivery, type SubscribeOptions, type Topic } from '../index.js';

log.level = 'silent';

export const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}, 60_000);

export function diskOptions() {
  const dir = mkdtempSync(join(tmpdir(), 'bus-'));
  cleanups.push(() => rmSync(dir, { recursive: true, force: true }));
  return { kind: 'disk', dir } as const;
}

export function kafkaOptions(brokers = process.env.TEST_KAFKA_BROKERS!, partitions = 4) {
  return { kind: 'kafka', brokers: brokers.split(','), namespace: `bus-${randomUUID()}`, partitions } as const;
}

export async function open(options: BusOptions) {
  const bus = await openBus(options);
  cleanups.push(() => bus.close());
  return bus;
}

export async function until(condition: () => unknown, limitMs = 50_000) {
  const deadline = Date.now() + limitMs;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Never true: ${condition}`);
    await sleep(10);
  }
}

export function collect(bus: Bus, topics: Topic[], options: Partial<SubscribeOptions> & { ack?: boolean } = {}) {
  const got: Delivery[] = [];
  const subscription = bus.subscribe({
    group: 'group',
    topics,
    maxPending: 100_000,
    maxPendingBytes: 1 << 30,
    onBatch(_topic, deliveries) {
      for (const delivery of deliveries) {
        got.push(delivery);
        if (options.ack) delivery.ack();
      }
    },
    ...options,
  });
  const messages = () => got.map(({ message }) => message);
  return { got, subscription, messages, has: (count: number) => until(() => got.length >= count) };
}

export const numbered = (count: number, from = 0) => Array.from({ length: count }, (_, index) => String(from + index));

/** Each in a record of its own. */
export async function publishApart(bus: Bus, topic: Topic, messages: string[]) {
  for (const message of messages) await bus.publish(topic, message);
}

export function kcat(args: string[], input = '', brokers = process.env.TEST_KAFKA_BROKERS!) {
  return new Promise<string>((resolve, reject) => {
    execFile('kcat', ['-b', brokers, ...args], (error, stdout) => (error ? reject(error) : resolve(stdout))).stdin!.end(
      input,
    );
  });
}
