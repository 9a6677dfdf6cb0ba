import { execFileSync, execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Call, runLimited } from '../call.js';
import { afterTest, closedUrl, serve, tempDir, until } from '../test/harness.js';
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

it('sends nothing to a server whose trusted certificate has another name, and keeps no connection', async () => {
  const [cert, key] = ['cert', 'key'].map((name) => join(tempDir(), name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=elsewhere.invalid';
  execFileSync('openssl', [...request.split(' '), '-out', cert, '-keyout', key], { stdio: 'ignore' });
  const served = jest.fn((_request, response) => response.end());
  const server = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, served);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  afterTest(() => server.close());
  // Only a new process can be told to trust it.
  const program = `
    import { Call } from './dist/libs/tools/src/call.js';
    import { Connections } from './dist/libs/tools/src/http/connections.js';
    import { exchange } from './dist/libs/tools/src/http/exchange.js';
    const connections = new Connections();
    const request = { origin: 'https://127.0.0.1:${server.address().port}', path: '/', method: 'GET', headers: {} };
    const { code } = await exchange(connections, request, new Call({ timeoutMs: 30000 }), 100).catch((error) => error);
    await new Promise(setImmediate);
    console.log(code + ' ' + connections.size);
    process.exit();`;
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: cert };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], { env });
  expect(stdout).toBe('ERR_TLS_CERT_ALTNAME_INVALID 0\n');
  expect(served).not.toHaveBeenCalled();
});
