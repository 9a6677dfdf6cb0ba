import { EventEmitter } from 'node:events';
import { Downstream, until } from '#dev/rig';
import { httpFeed } from './feeds.js';
import { Sender } from './sender.js';

let server: Downstream;
beforeAll(async () => (server = await Downstream.start()));
afterAll(() => server.close());

function senderTo(path, statuses, load = {}) {
  server.on(path, (_hit, response) => void response.writeHead(statuses.shift() ?? 202, { 'content-length': 0 }).end());
  const sink = Object.assign(new EventEmitter(), { handled: 0 });
  const feed = httpFeed({ port: Number(new URL(server.url).port), path, headers: () => '' }, 4);
  return { sink, sender: new Sender(feed, sink, load) };
}

it('runs no further ahead of the handlers than it may', async () => {
  const { sink, sender } = senderTo('/ahead', [], { ahead: 10 });
  const flooding = sender.flood({ events: 15 });
  await until('ten events', () => server.at('/ahead').length >= 10);
  expect(sender.sent).toBe(10);
  sink.handled = 10;
  sink.emit('report');
  await flooding;
  expect(server.at('/ahead')).toHaveLength(15);
});

it('sends an event again when asked to, and fails on any other refusal', async () => {
  const { sender } = senderTo('/refuse', [503, 202, 401]);
  await sender.flood({ events: 1 });
  expect(server.at('/refuse').map(({ body }) => body.payload.n)).toEqual([0, 0]);
  await expect(sender.flood({ events: 1 })).rejects.toThrow('answered 401');
});

it('gives up an open loop that nobody keeps up with', async () => {
  expect(await senderTo('/behind', []).sender.pace(20, 30)).toBe(false);
});
