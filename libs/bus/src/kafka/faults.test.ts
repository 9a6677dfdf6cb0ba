import kafkajs from 'kafkajs';
import { startInfra } from '#dev/infra';
import { sleep } from '#support';
import { openKafkaClient } from '../index.js';
import { cleanups, collect, kafkaOptions, open, until } from '../test/helpers.js';

const work = { name: 'work' };

async function privateKafka(brokers) {
  const infra = await startInfra({ kafka: brokers });
  cleanups.push(() => infra.down());
  return [infra.kafka, kafkaOptions(infra.env.REACH_KAFKA_BROKERS, 6)];
}

it('starts before Kafka, refuses offers while it is away or hung, and returns by itself', async () => {
  const [[broker], options] = await privateKafka(1);
  await broker.kill();
  const [bus, idle, doomed] = await Promise.all([open(options), open(options), open(options)]);
  const { messages, subscription } = collect(bus, [work], { ack: true });
  const early = bus.publish(work, 'early');
  const lost = expect(doomed.publish(work, 'never')).rejects.toThrow('closed');
  await expect(bus.offer(work, 'offered')).rejects.toMatchObject({ code: 'BUS_UNAVAILABLE' });
  await expect(bus.backlog('group', [work])).rejects.toMatchObject({ code: 'BUS_UNAVAILABLE' });
  expect([bus.available, subscription.ready, subscription.alive]).toEqual([false, false, true]);
  await Promise.all([doomed.close(), lost]);

  await broker.start();
  await early;
  await until(() => idle.available && messages().includes('early'));

  await broker.kill('SIGSTOP');
  await expect(bus.offer(work, 'hung')).rejects.toMatchObject({ code: 'BUS_UNAVAILABLE' });
  await broker.kill();
  await until(() => !idle.available);
  await broker.start();
  await bus.publish(work, 'late');
  await until(() => idle.available && messages().includes('late'));
  expect(messages().filter((message) => message === 'early')).toHaveLength(1);
}, 180_000);

it("loses nothing and keeps each key's order while leaders move off a killed and a frozen broker", async () => {
  const [brokers, options] = await privateKafka(3);
  const bus = await open(options);
  const { messages, subscription } = collect(bus, [work], { ack: true });
  await until(() => subscription.ready);
  const kafka = await openKafkaClient({ brokers: options.brokers });
  // A new client each time: one that reconnects is failed by the end of its own old socket.
  const ask = (question, admin = kafka.admin()) => question(admin).finally(() => admin.disconnect());
  const name = `${options.namespace}.work`;
  const resources = [{ type: kafkajs.ConfigResourceTypes.TOPIC, name, configNames: ['min.insync.replicas'] }];
  const partitions = async () =>
    (await ask((admin) => admin.fetchTopicMetadata({ topics: [name] }))).topics[0].partitions;
  const configs = await ask((admin) => admin.describeConfigs({ resources }));
  expect(configs.resources[0].configEntries[0].configValue).toBe('2');
  const [{ replicas, leader }] = await partitions();
  expect(replicas).toHaveLength(3);

  const writes = [];
  let sending = true;
  cleanups.push(() => (sending = false));
  const sender = (async () => {
    for (; sending; await sleep(20)) {
      for (let key = 0; key < 20; key++) writes.push(bus.publish(work, String(writes.length), `key-${key}`));
    }
  })();
  const flowing = async () => {
    const wanted = writes.length + 200;
    await until(() => new Set(messages()).size >= wanted);
    await Promise.all(writes.slice(0, wanted));
  };
  await flowing();
  await brokers[leader].kill();
  await flowing();
  await brokers[leader].start();
  await until(async () => (await partitions()).every(({ isr }) => isr.length === 3));
  await brokers[(await partitions())[0].leader].kill('SIGSTOP');
  await flowing();
  sending = false;
  await Promise.all([sender, ...writes]);

  await until(() => new Set(messages()).size === writes.length);
  const byKey = (all) => all.toSorted((a, b) => (a % 20) - (b % 20));
  expect(byKey([...new Set(messages())].map(Number))).toEqual(byKey([...writes.keys()]));
}, 240_000);
