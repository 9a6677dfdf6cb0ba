import { join } from 'node:path';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { afterTest, closedUrl, open, refusedFor, until } from '../test/harness.js';

const dir = join(__dirname, '../test');
const Order = new protobuf.Root().loadSync(join(dir, 'orders.proto'), { keepCase: true }).lookupType('shop.Order');

async function serveOrders(place) {
  const hits = [];
  const server = new Server();
  const handle = (call, done) => hits.push(call) && place(call, done);
  const encode = (order) => Buffer.from(Order.encode(order).finish());
  server.register('/shop.Orders/Place', handle, encode, (bytes) => Order.decode(bytes), 'unary');
  const port = await new Promise((resolve) =>
    server.bindAsync('127.0.0.1:0', ServerCredentials.createInsecure(), (_error, port) => resolve(port)),
  );
  afterTest(() => server.forceShutdown());
  return { address: `127.0.0.1:${port}`, hits, server };
}

const grpc = (address, more = {}, options = {}) =>
  open(
    { type: 'grpc', address, proto: 'orders.proto', service: 'shop.Orders', method: 'Place', plaintext: true, ...more },
    { dir, ...options },
  );

it('makes a unary call with metadata, the token and exact 64-bit values', async () => {
  const { address, hits } = await serveOrders(({ request }, done) => done(null, request));
  const { call, registry } = grpc(
    '${env.AT}',
    { metadata: { 'x-key': '${env.KEY}' } },
    { env: { AT: address, KEY: 'grpc-secret' } },
  );
  const order = {
    order_id: 2n ** 64n - 1n,
    note: 'grpc-secret',
    kind: 'GIFT',
    parts: [{ counts: { a: -1 } }],
    at: { seconds: 5 },
  };
  expect((await call(order)).value).toMatchObject({
    order_id: '18446744073709551615',
    note: '[REDACTED]',
    kind: 'GIFT',
    parts: [{ counts: { a: '-1' }, kind: 'PLAIN' }],
    at: { seconds: '5' },
  });
  expect(hits[0].metadata.getMap()).toMatchObject({ 'x-key': 'grpc-secret', 'idempotency-key': 'token-1' });
  expect((await registry.describe())[0].inputSchema).toMatchObject({ properties: { note: { type: 'string' } } });
});

it.each([
  [{ orderId: 1 }, 'orderId'],
  [{ code: 'seven' }, 'code'],
  [{ order_id: -1 }, 'order_id'],
  [{ parts: [{ kind: 'HUGE' }] }, 'parts.0.kind'],
  [{ card: 'a', voucher: 'b' }, 'card'],
])('refuses %j, which protobuf would silently change', async (args, field) => {
  expect(await grpc('127.0.0.1:1').call(args)).toMatchObject(refusedFor(field));
});

it.each([
  [3, 'TOOL_FAILED', false, true],
  [6, 'TOOL_FAILED', false, false],
  [8, 'RATE_LIMITED', true, false],
  [10, 'TOOL_FAILED', true, true],
  [14, 'TOOL_FAILED', true, false],
])('classifies status %i', async (status, code, retryable, notApplied) => {
  const { address, hits } = await serveOrders(({ request }, done) => done({ code: request.code, details: 'no' }));
  const result = await grpc(address, { notAppliedStatuses: [10], requestTemplate: { code: '${payload.n}' } }).call({
    n: status,
  });
  expect(result).toMatchObject({ notApplied, error: { status, code, retryable } });
  expect(hits).toHaveLength(1);
});

it('tells a server that is down from one that dies during the call', async () => {
  expect(await grpc(new URL(await closedUrl()).host).call()).toMatchObject({
    notApplied: true,
    error: { stage: 'connect' },
  });
  const { address, server } = await serveOrders(() => server.forceShutdown());
  expect(await grpc(address).call()).toMatchObject({ notApplied: false, error: { retryable: true } });
});

it('uses TLS unless told otherwise', async () => {
  const { address, hits } = await serveOrders((_call, done) => done(null, {}));
  expect(await grpc(address, { plaintext: undefined }).call()).toMatchObject({ ok: false, notApplied: true });
  expect(hits).toEqual([]);
});

it('gives the server its deadline, cancels, and times out', async () => {
  const { address, hits } = await serveOrders(() => undefined);
  const { call } = grpc(address, { timeoutMs: 600_000 });
  const controller = new AbortController();
  const calling = call({}, { signal: controller.signal });
  await until(() => hits.length > 0);
  expect((Number(hits[0].getDeadline()) - Date.now()) / 600_000).toBeCloseTo(1, 1);
  controller.abort();
  expect(await calling).toMatchObject({ notApplied: false, error: { code: 'CANCELLED' } });
  await until(() => hits[0].cancelled);
  // The connection is there by now, so this call goes out before its time can run out.
  expect(await call({}, { timeoutMs: 300 })).toMatchObject({ notApplied: false, error: { code: 'TIMEOUT' } });
});

it('marks the oversized answer of a write', async () => {
  const { address } = await serveOrders((_call, done) => done(null, { note: 'x'.repeat(9000) }));
  expect((await grpc(address, {}, { maxResultBytes: 500 }).call()).value).toEqual({ resultOmitted: 'too-large' });
});

it.each([
  [{ method: 'Watch' }, /not a unary/],
  [{ method: 'Plaec' }, /no method Plaec/],
  [{ proto: 'absent.proto' }, /absent.proto/],
])('is disabled by %j', async (more, message) => {
  expect((await grpc('127.0.0.1:1', more).call()).error).toMatchObject({
    code: 'TOOL_DISABLED',
    message: expect.stringMatching(message),
  });
});
