import { setImmediate as nextTurn } from 'node:timers/promises';
import { Call, runLimited } from '../call.js';
import { afterTest, closedUrl, serve, until } from '../test/harness.js';
import { Connections } from './connections.js';
import { exchange } from './exchange.js';

let connections;
const get = (origin, headers = {}) =>
  runLimited({ timeoutMs: 30_000 }, (call) =>
    exchange(connections, { origin, path: '/', method: 'GET', headers }, call, 100),
  );

beforeEach(() => {
  connections = new Connections();
  afterTest(() => connections.destroy());
});

it('gives each request under way a connection, reuses them, and forgets those that close', async () => {
  const [held, sockets] = [[], new Set()];
  const { url, close } = await serve((_hit, response, { socket }) => {
    sockets.add(socket);
    response.setHeader('keep-alive', 'timeout=600');
    if (held.push(response) === 5) for (const one of held.splice(0)) one.end();
  });
  for (let round = 0; round < 3; round++) {
    await Promise.all([1, 2, 3, 4, 5].map(() => get(url)));
    await nextTurn();
  }
  expect([sockets.size, connections.size]).toEqual([5, 5]);
  await close();
  await until(() => connections.size === 0);
});

it('forgets the connection of a request that ran out of time', async () => {
  const { url, hits } = await serve(() => undefined);
  const call = new Call({ timeoutMs: 30_000 });
  const sent = exchange(connections, { origin: url, path: '/', method: 'GET', headers: {} }, call, 100);
  await until(() => hits.length === 1);
  call.expire();
  await expect(sent).rejects.toThrow();
  await until(() => connections.size === 0);
});

it('keeps nothing of a request that could not be made, and sends none once destroyed', async () => {
  const { url, hits } = await serve(() => 'ok');
  await expect(get(await closedUrl())).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  await expect(get(url, { 'bad name': 'x' })).rejects.toMatchObject({ code: 'UND_ERR_INVALID_ARG' });
  expect(connections.size).toBe(0);
  expect(await get(url)).toMatchObject({ status: 200 });
  await connections.destroy();
  await expect(get(url)).rejects.toThrow('closed');
  expect(hits).toHaveLength(1);
});
