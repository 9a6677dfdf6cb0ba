import { Socket } from 'node:net';
import { gzipSync } from 'node:zlib';
import kafkajs from 'kafkajs';
import { compressFrameSync } from 'lz4-napi';
import { compressSync } from 'snappy';
import { openKafkaClient } from '../index.js';
import { cleanups, collect, kafkaOptions, kcat, open, until } from '../test/helpers.js';
import { internal } from './client.js';

const topic = { name: 'foreign', single: true };
// The bus would compress a longer one itself.
const [short, long] = [300, 20_000].map((times) => `text ${'again and '.repeat(times)}`);
afterEach(() => jest.restoreAllMocks());

it.each(['gzip', 'snappy', 'lz4', 'zstd'])('reads %s as librdkafka and as Java write it', async (codec) => {
  const options = kafkaOptions();
  const kafka = await openKafkaClient({ brokers: options.brokers });
  const [admin, consumer] = [kafka.admin(), kafka.consumer({ groupId: options.namespace, maxWaitTimeInMs: 50 })];
  cleanups.push(() => Promise.all([admin.disconnect(), consumer.disconnect()]));
  const name = `${options.namespace}.${topic.name}`;
  const configEntries = [{ name: 'compression.type', value: codec }];
  await admin.createTopics({ topics: [{ topic: name, configEntries }], waitForLeaders: false });
  // The broker compresses what arrives plain, and keeps what arrives in the topic's codec.
  await (await open(options)).publish(topic, short);
  await kcat(['-P', '-t', name, '-z', codec], long);

  const { got, has } = collect(await open(options), [topic]);
  await has(2);
  expect([got[0].message, got[1].undecodable.toString()]).toEqual([short, long]);

  const values = [];
  await consumer.subscribe({ topic: name, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void values.push(message.value.toString()) });
  await until(() => values.length === 2);
  expect(values).toEqual([`reach/1\n${short}`, long]);
});

it('refuses a batch that unpacks to over 64 MiB', async () => {
  const zeros = Buffer.alloc(65 * 2 ** 20);
  // A header without a size, and blocks that each repeat one byte 128 Ki times.
  const zstd = Buffer.from(`28b52ffd0038${'02001000'.repeat(519)}03001000`, 'hex');
  const batches = {
    GZIP: gzipSync(zeros, { level: 1 }),
    Snappy: compressSync(zeros),
    LZ4: compressFrameSync(zeros),
    ZSTD: zstd,
  };
  for (const [codec, batch] of Object.entries(batches))
    await expect(kafkajs.CompressionCodecs[kafkajs.CompressionTypes[codec]]().decompress(batch)).rejects.toThrow(
      'over 64 MiB',
    );
});

it('arms the request timer of kafkajs only while a request is queued', () => {
  const queue = new (internal('network/requestQueue'))({});
  queue.checkPendingRequests();
  expect(queue.throttleCheckTimeoutId).toBeNull();
  queue.pending.push({});
  queue.scheduleCheckPendingRequests();
  expect(queue.throttleCheckTimeoutId).not.toBeNull();
  queue.destroy();
});

it('turns Nagle off, and polls for no timeouts', async () => {
  const [noDelay, interval] = [jest.spyOn(Socket.prototype, 'setNoDelay'), jest.spyOn(globalThis, 'setInterval')];
  await (await open(kafkaOptions())).publish(topic, 'message');
  expect(noDelay).toHaveBeenCalledWith(true);
  expect(interval).not.toHaveBeenCalled();
});
