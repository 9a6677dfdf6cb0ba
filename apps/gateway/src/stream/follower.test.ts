import { PassThrough } from 'node:stream';
import { IdMaker } from '#events';
import { resultToFeed, toFeed, type Flow } from '#flows';
import { Connection } from './connection.js';
import { writeCursor } from './cursor.js';
import { FeedLog } from './feed-log.js';
import { Follower } from './follower.js';
import type { Frame } from './frames.js';
import { targetOf } from './target.js';

const ids = new IdMaker();
const reader = { name: 'test', scopes: ['read' as const] };
const chunk = (value: string) =>
  toFeed({ eventId: 'e', correlationId: 'c', agent: 'a' }, JSON.stringify(value)).message;

function result(eventId: string, routedAt: number) {
  const event = {
    eventId,
    correlationId: 'c',
    eventType: 'T',
    source: 's',
    occurredAt: 0,
    priority: 'normal' as const,
  };
  const flow: Flow = {
    id: ids.next(),
    event,
    status: 'unrouted',
    version: 1,
    plans: [],
    runs: [],
    timeline: [],
    routedAt,
  };
  return resultToFeed({ flow, payload: '{}' }).message;
}

async function framesFrom(log: FeedLog, messages: string[], after?: string) {
  messages.forEach((message, offset) => log.add(message, { offset, index: 0 }, 0));
  const frames: Frame[] = [];
  const connection = new Connection(reader, {
    stream: new PassThrough(),
    write: (frame) => frames.push(frame),
    end() {},
  });
  await new Follower(targetOf(reader, { correlationId: 'c', after }), log, connection, {}, () => undefined).catchUp();
  return frames;
}

it('says so when chunks are no longer kept', async () => {
  const frames = await framesFrom(new FeedLog(15_000), [chunk('a'.repeat(10_000)), chunk('b'.repeat(10_000))]);
  expect(frames.map(({ type }) => type)).toEqual(['gap', 'chunk']);
});

it("does not repeat an old result that somebody else's arrival has put on the feed again", async () => {
  const lookedAt = Date.now();
  const after = writeCursor({ offset: 0, index: 0, lookedAt });
  const messages = [chunk('had'), result('old', lookedAt - 3_600_000), result('new', lookedAt)];
  expect((await framesFrom(new FeedLog(), messages, after)).map(({ eventId }) => eventId)).toEqual(['new']);
});

it('cuts off a reader that takes nothing from one tick to the next', () => {
  const stream = new PassThrough({ highWaterMark: 1 });
  const connection = new Connection(reader, { stream, write: (frame) => stream.write(frame.type), end() {} });
  connection.send({ type: 'ready' });
  connection.tick();
  expect(stream.destroyed).toBe(false);
  connection.tick();
  expect(stream.destroyed).toBe(true);
});
