import kafkajs from 'kafkajs';
import { openKafkaClient } from '../index.js';
import { cleanups, collect, kafkaOptions, kcat, numbered, open, publishApart, until } from '../test/helpers.js';

const work = { name: 'work' };
const single = { name: 'single', single: true };
const partitionsOf = (got) => new Set(got.map(({ position }) => position.split('.')[0]));
const spread = (bus, topic, messages) => Promise.all(messages.map((message) => bus.publish(topic, message, message)));

let options, bus, admin, nameOf;
beforeEach(async () => {
  options = kafkaOptions();
  nameOf = ({ name }) => `${options.namespace}.${name}`;
  bus = await open(options);
  admin = (await openKafkaClient({ brokers: options.brokers })).admin();
  cleanups.push(() => admin.disconnect());
});

it('packs messages sent together into one record that another client can read', async () => {
  const writes = [bus.publish(single, 'a'), bus.publish(single, '票')];
  expect(writes[0]).toBe(writes[1]);
  await writes[0];
  const args = ['-C', '-t', nameOf(single), '-e', '-X', 'check.crcs=true', '-f', '[%s]'];
  expect(await kcat(args)).toBe('[reach/1\na\n票]');
});

it('hands over foreign records with their bytes, and moves on', async () => {
  await bus.publish(single, 'before');
  await kcat(['-P', '-t', nameOf(single), '-D', '|', '-K', ':', '-Z'], 'junk|reach/2\nnewer|tombstone:|');
  await bus.publish(single, 'after');
  const { got, has } = collect(bus, [single], { ack: true });
  await has(5);
  expect(got.map(({ message, undecodable }) => [message, undecodable?.toString()])).toEqual([
    ['before', undefined],
    ['', 'junk'],
    ['', 'reach/2\nnewer'],
    ['', ''],
    ['after', undefined],
  ]);
  await until(async () => (await bus.backlog('group', [single])).single === 0);
});

it('compresses a large record, and gives its messages back', async () => {
  const sent = numbered(500).map((n) => `{"eventType":"ORDER_UPDATED","note":"票","n":${n}}`);
  await Promise.all(sent.map((message) => bus.publish(single, message)));
  expect(Number(await kcat(['-C', '-t', nameOf(single), '-e', '-f', '%S']))).toBeLessThan(sent.join().length / 4);
  const { messages, has } = collect(bus, [single]);
  await has(sent.length);
  expect(messages()).toEqual(sent);
});

it('brings what is sent under a home key to the same partition of another topic', async () => {
  const answers = { name: 'answers' };
  await spread(bus, work, numbered(40));
  const asked = collect(bus, [work]);
  await asked.has(40);
  const partitionOf = ({ position }) => position.split('.')[0];
  await Promise.all(asked.got.map((delivery) => bus.publish(answers, partitionOf(delivery), delivery.homeKey)));
  const { got, has, messages } = collect(bus, [answers], { group: 'other' });
  await has(40);
  expect([partitionsOf(got).size, got.map(partitionOf)]).toEqual([4, messages()]);
});

it('lets only transient topics expire, and trims the others up to what is committed', async () => {
  const transient = { name: 'transient', transient: true };
  await Promise.all([publishApart(bus, single, ['a', 'b', 'c']), bus.publish(transient, 'x')]);
  const retention = async (topic) => {
    const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name: nameOf(topic), configNames: ['retention.ms'] };
    return (await admin.describeConfigs({ resources: [resource] })).resources[0].configEntries[0].configValue;
  };
  expect([await retention(single), await retention(transient)]).toEqual(['-1', '300000']);

  const { got, has, subscription } = collect(bus, [single]);
  await has(3);
  got[0].ack();
  got[2].ack();
  await subscription.close();
  // Closing waits for the trim only so long.
  const offsets = () => admin.fetchTopicOffsets(nameOf(single));
  await until(async () => (await offsets())[0].low !== '0');
  expect(await offsets()).toMatchObject([{ low: '1', high: '3' }]);
});

it('shares each topic among its own subscribers', async () => {
  const other = { name: 'other' };
  const both = collect(bus, [work, other], { ack: true });
  await until(() => both.subscription.ready);
  const one = collect(await open(options), [work], { ack: true });
  await until(() => one.subscription.ready && both.subscription.ready);
  await Promise.all([spread(bus, work, numbered(100)), spread(bus, other, numbered(100))]);
  await until(() => both.got.length + one.got.length >= 200);
  const at = ({ got }, name) => partitionsOf(got.filter(({ topic }) => topic === name)).size;
  expect([at(both, 'work'), at(one, 'work'), at(both, 'other'), at(one, 'other')]).toEqual([2, 2, 4, 0]);
});

it('rebalances while full, revokes what moves, and repeats neither what stays nor what was acknowledged', async () => {
  await spread(bus, work, numbered(40));
  const first = collect(bus, [work], { maxPending: 40 });
  await first.has(40);
  const second = collect(await open(options), [work]);
  await until(() => second.subscription.ready && first.subscription.ready);
  const moved = first.got.filter(({ revoked }) => revoked);
  await second.has(moved.length);
  expect(partitionsOf(moved).size).toBe(2);
  expect(second.messages().sort()).toEqual(moved.map(({ message }) => message).sort());
  expect(second.got.every(({ redelivered }) => redelivered)).toBe(true);

  second.got.forEach((delivery) => delivery.ack());
  await second.subscription.close();
  first.got.forEach((delivery) => delivery.ack());
  await spread(bus, work, numbered(30, 40));
  await first.has(70);
  expect(first.messages().sort()).toEqual(numbered(70).sort());
});

it('fetches again for a topic with room while the long poll for a quiet one waits', async () => {
  // Each takes a fetch of its own. Behind a long poll, they would outlast the test's time limit.
  await publishApart(bus, single, Array(40).fill('x'.repeat(600_000)));
  const { got } = collect(bus, [single, work], { maxPending: 1 });
  await until(() => (got.at(-1)?.ack(), got.length === 40));
  expect(new Set(got.map(({ position }) => position)).size).toBe(40);
});

it('goes on with other topics while the broker refuses one in the same request', async () => {
  const tiny = { name: 'tiny', single: true };
  const configEntries = [{ name: 'max.message.bytes', value: '100' }];
  await admin.createTopics({ topics: [{ topic: nameOf(tiny), configEntries }], waitForLeaders: false });
  await Promise.all([bus.publish(tiny, 'fits'), bus.publish(single, 'first')]);
  let stored = false;
  const refused = bus.publish(tiny, 'x'.repeat(200)).then(() => (stored = true));
  await publishApart(bus, single, numbered(5));
  expect([stored, await bus.backlog('group', [single, tiny])]).toEqual([false, { single: 6, tiny: 1 }]);

  const resource = { type: kafkajs.ConfigResourceTypes.TOPIC, name: nameOf(tiny), configEntries: [] };
  await admin.alterConfigs({ resources: [resource] });
  await refused;
});

it('reads partitions that are added later', async () => {
  const { got, subscription } = collect(bus, [single]);
  await until(() => subscription.ready);
  await admin.createPartitions({ topicPartitions: [{ topic: nameOf(single), count: 2 }] });
  await until(async () => (await spread(bus, single, numbered(8)), partitionsOf(got).size > 1));
  expect(partitionsOf(got)).toEqual(new Set(['0', '1']));
});

it('is not alive once it has been shut out of its group for a minute while Kafka answers, and recovers', async () => {
  await bus.publish(single, 'a');
  // A stranger with another assignment protocol holds the group, so every attempt to join is refused.
  const stranger = (await openKafkaClient({ brokers: options.brokers })).consumer({
    groupId: nameOf({ name: 'group' }),
    maxWaitTimeInMs: 100,
  });
  cleanups.push(() => stranger.disconnect());
  const joined = new Promise((resolve) => stranger.on(stranger.events.GROUP_JOIN, resolve));
  await stranger.subscribe({ topics: [nameOf(single)] });
  await stranger.run({ autoCommit: false, eachMessage: async () => {} });
  await joined;

  const { has, subscription } = collect(bus, [single]);
  await until(() => subscription.member.failingSince !== undefined);
  expect([subscription.ready, subscription.alive]).toEqual([false, true]);
  const later = Date.now() + 61_000;
  const clock = jest.spyOn(Date, 'now').mockReturnValue(later);
  const aliveLater = subscription.alive;
  clock.mockRestore();
  expect(aliveLater).toBe(false);

  await stranger.disconnect();
  await has(1);
  expect([subscription.member.failingSince, subscription.alive]).toEqual([undefined, true]);
});
