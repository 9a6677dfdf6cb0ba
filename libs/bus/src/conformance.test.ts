import { MAX_MESSAGE_BYTES } from './index.js';
import { collect, diskOptions, kafkaOptions, numbered, open, publishApart, until } from './test/helpers.js';

const work = { name: 'work' };
const single = { name: 'single', single: true };
const replies = { name: 'replies', transient: true };

describe.each([
  ['disk', diskOptions],
  ['kafka', () => kafkaOptions()],
])('the bus on %s', (_name, makeOptions) => {
  let options, bus;
  beforeEach(async () => {
    options = makeOptions();
    bus = await open(options);
  });

  it('returns any line of text unchanged, each at its own position', async () => {
    const sent = ['', 'plain', '\0\r\t', '\ufeff工单 🎫\u2028', 'reach/1', 'é'.repeat(4 << 20), ''];
    await Promise.all(sent.map((message) => bus.publish(single, message)));
    const { got, has } = collect(bus, [single]);
    await has(sent.length);
    expect(got.map(({ message }, index) => message === sent[index])).toEqual(sent.map(() => true));
    expect(new Set(got.map(({ position }) => position)).size).toBe(sent.length);
    expect([got[0].topic, got[0].undecodable, bus.available]).toEqual(['single', undefined, true]);
  });

  it('stores messages of the largest size, keyed and not, and refuses what it could not give back', async () => {
    const largest = 'x'.repeat(MAX_MESSAGE_BYTES);
    await Promise.all([bus.publish(single, largest), bus.publish(single, largest, 'key')]);
    await expect(bus.publish(single, `${largest}x`)).rejects.toThrow('longer than');
    await expect(bus.offer(single, 'two\nlines')).rejects.toThrow('line break');
    const { got, has } = collect(bus, [single], { ack: true });
    await has(2);
    expect(got.map(({ message }) => message.length)).toEqual([MAX_MESSAGE_BYTES, MAX_MESSAGE_BYTES]);
  });

  it('keeps the order of each key', async () => {
    const { messages, has } = collect(bus, [work], { ack: true, maxPending: 50 });
    const sent = numbered(5000);
    const writes = [];
    for (const message of sent) {
      writes.push(bus.publish(work, message, `key-${+message % 7}`));
      if (+message % 100 === 0) await new Promise(setImmediate);
    }
    await Promise.all([...writes, has(sent.length)]);
    const byKey = (all) => all.toSorted((a, b) => (a % 7) - (b % 7));
    expect(byKey(messages())).toEqual(byKey(sent));
  });

  it('resumes at the first unacknowledged record, and says what may have been seen before', async () => {
    const first = collect(bus, [single]);
    await until(() => first.subscription.ready);
    await publishApart(bus, single, ['a', 'b', 'c']);
    await first.has(3);
    expect(first.got.map(({ redelivered }) => redelivered)).toEqual([false, false, false]);
    first.got[0].ack();
    first.got[2].ack();
    await bus.close();

    const again = await open(options);
    expect(await again.backlog('group', [single, work])).toEqual({ single: 2, work: 0 });
    const second = collect(again, [single]);
    await second.has(2);
    await again.publish(single, 'd');
    await second.has(3);
    expect(second.got.map(({ message, redelivered }) => `${message} ${redelivered}`)).toEqual([
      'b true',
      'c true',
      'd false',
    ]);
    expect(second.got[0].position).toBe(first.got[1].position);
  });

  it('commits while running, and counts a repeated acknowledgement once', async () => {
    await bus.publish(single, 'alone');
    await Promise.all([bus.publish(single, 'a'), bus.publish(single, 'b')]);
    const { got, has, subscription } = collect(bus, [single]);
    await has(3);
    for (const index of [0, 1, 1]) got[index].ack();
    await until(async () => (await bus.backlog('group', [single])).single === 1);
    await subscription.close();
    expect(await bus.backlog('group', [single])).toEqual({ single: 1 });
  });

  it.each([{ maxPending: 3 }, { maxPendingBytes: 6 }])('holds back only the topic that is at %j', async (limit) => {
    await publishApart(bus, single, numbered(10, 10));
    const { got, has, messages } = collect(bus, [single, work], limit);
    await has(3);
    await bus.publish(work, 'other');
    await has(4);
    expect(messages()).toEqual(['10', '11', '12', 'other']);
    await until(() => {
      got.forEach((delivery) => delivery.ack());
      return got.length === 11;
    });
    expect(messages().slice(4)).toEqual(numbered(7, 13));
  });

  it.each([TypeError, SyntaxError])('delivers again, in order, after a handler throws a %p', async (Thrown) => {
    const seen = [];
    let throws = 2;
    await publishApart(bus, single, ['a', 'b']);
    const { subscription } = collect(bus, [single], {
      onBatch(_topic, deliveries) {
        if (throws-- > 0) throw new Thrown('bug');
        seen.push(...deliveries.map(({ message }) => message));
      },
    });
    await until(() => throws < 2);
    await bus.publish(single, 'c');
    await until(() => seen.length >= 3);
    expect([seen, subscription.alive]).toEqual([['a', 'b', 'c'], true]);
  });

  it('delivers nothing once paused, but still commits', async () => {
    const first = collect(bus, [single]);
    await bus.publish(single, 'before');
    await first.has(1);
    first.subscription.pause();
    await bus.publish(single, 'after');
    first.got[0].ack();
    await until(async () => (await bus.backlog('group', [single])).single === 1);
    await first.subscription.close();
    const second = collect(bus, [single]);
    await second.has(1);
    expect([first.messages(), second.messages()]).toEqual([['before'], ['after']]);
  });

  it('gives every listener what is published once it is ready, even after one throws', async () => {
    await bus.publish(replies, 'too early', 'me');
    const heard = [[], []];
    const listeners = ['me', undefined].map((key, index) =>
      bus.listen({
        topics: [{ topic: replies, key }],
        onMessages(topic, messages) {
          heard[index].push(...messages.map((message) => `${topic} ${message}`));
          throw new Error('bug');
        },
      }),
    );
    await until(() => listeners.every(({ ready }) => ready));
    for (const message of ['one', 'two']) await bus.publish(replies, message, 'me');
    await until(() => heard.every(({ length }) => length >= 2));
    expect(heard).toEqual(Array(2).fill(['replies one', 'replies two']));
  });

  it('serves a group from a transient topic', async () => {
    await bus.publish(replies, 'waiting');
    const { messages, has } = collect(bus, [replies], { ack: true });
    await has(1);
    await until(async () => (await bus.backlog('group', [replies])).replies === 0);
    expect(messages()).toEqual(['waiting']);
  });

  it('refuses an offer while too much is unwritten', async () => {
    // An offer has a time limit, which is not to be spent on creating its topic.
    await bus.publish(work, 'first');
    const large = 'x'.repeat(13 << 20);
    const writes = numbered(5).map(() => bus.publish(replies, large));
    expect(bus.behind).toBe(true);
    await expect(bus.offer(work, 'more')).rejects.toMatchObject({ code: 'OVERLOADED' });
    await Promise.all(writes);
    await bus.offer(work, 'more');
  });

  it('writes what is queued before it closes, and takes nothing afterwards', async () => {
    await bus.publish(single, 'first');
    const last = bus.publish(single, 'last');
    await bus.close();
    await last;
    await expect(bus.publish(single, 'late')).rejects.toThrow('closed');
    expect(await (await open(options)).backlog('group', [single])).toEqual({ single: 2 });
  });
});
