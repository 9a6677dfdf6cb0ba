import { rmSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { Api, Install, until, writeProject, type Replica } from '#dev/rig';
import { agentFor, FILES, put, revisionOf, route, withKey } from './fixture.js';

/** Stands between this install and PostgreSQL, so that the server can be away for it alone. */
async function relayTo(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: Number(url.port) };
  const sockets = new Set<Socket>();
  let isOpen = true;
  const server = createServer((near) => {
    if (!isOpen) return near.destroy();
    const far = connect(target);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ] as const) {
      sockets.add(from);
      from
        .setNoDelay()
        .on('error', () => undefined)
        .on('close', () => to.destroy())
        .pipe(to);
    }
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  url.port = String((server.address() as AddressInfo).port);
  const set = (open: boolean) => {
    isOpen = open;
    if (!open) for (const socket of sockets) socket.destroy();
  };
  return { url: url.href, set, close: () => server.close() };
}

let relay: Awaited<ReturnType<typeof relayTo>>;
let install: Install;
let api: Api;
let second: Replica;
const newDir = writeProject({ ...FILES, 'routes.json': { routes: [route('ping', 'blue'), route('new', 'blue')] } });

const replicas = async (): Promise<{ revision: number }[]> => (await api.get('/v1/config/replicas')).body.items;
const stopRouter = () => install.live('router')[0]!.kill('SIGTERM');

beforeAll(async () => {
  relay = await relayTo(process.env.TEST_DATABASE_URL!);
  const env = { REACH_DATABASE_URL: relay.url, REACH_SIGNING_KEY: 'a-signing-key-for-this-test-0123456789' };
  install = await Install.start({ mode: 'kafka', project: FILES, env });
  api = install.api;
  await until('a host', async () => (await api.get('/v1/agents')).body.items.some(({ name }) => name === 'blue'));
});
afterAll(async () => {
  relay.set(true);
  await install.close();
  relay.close();
  rmSync(newDir, { recursive: true });
});

it('takes the files of a new replica, and lets no old one flip them back', async () => {
  second = await install.add('gateway', { args: ['--dir', newDir] });
  await until('revision 2 on all three', async () => (await replicas()).filter((r) => r.revision === 2).length === 3);
  await stopRouter();
  const backlog = await api.send({ eventType: 'new' });
  await install.add('router');
  expect(await api.ended(backlog)).toMatchObject({ status: 'succeeded', routeId: 'new' });
  expect(await revisionOf(api)).toBe(2);
});

it('brings a change to every replica, and knows agents by their hosts', async () => {
  expect((await put(api, [route('ping', 'ghost')])).status).toBe(400);
  const { revision } = (await put(new Api(second.url, api.key), [route('by-api', 'blue')])).body;
  await until('every replica', async () => (await replicas()).every((replica) => replica.revision === revision));
  expect(await agentFor(api, 'by-api')).toBe('blue');
});

it('revokes a key on every gateway', async () => {
  const elsewhere = new Api(second.url, (await withKey(api, 'brief', ['read'])).key);
  const answers = (status: number) =>
    until(`${status}`, async () => (await elsewhere.get('/v1/agents')).status === status);
  await answers(200);
  await api.request('DELETE', '/v1/keys/brief');
  await answers(401);
});

it('accepts stored keys and starts a router on the latest routes while PostgreSQL is away', async () => {
  const sender = await withKey(api, 'sender', ['publish']);
  await stopRouter();
  relay.set(false);
  const [, late] = await Promise.all([install.add('router'), install.add('gateway')]);
  const answer = await sender.post('/v1/events?wait=30000', { eventType: 'by-api', source: 'test' });
  expect(answer.body).toMatchObject({ routeId: 'by-api', runs: [{ agent: 'blue', status: 'succeeded' }] });
  expect((await put(api, [])).status).toBe(503);

  const post = () => new Api(late.url, sender.key).post('/v1/events', { eventType: 'x', source: 'test' });
  expect((await post()).status).toBe(503);
  relay.set(true);
  await until('the key to be read', async () => (await post()).status === 202);
});

it('goes back to earlier files once no replica has the later ones', async () => {
  await second.kill('SIGTERM');
  await until('the revert', async () => (await api.get('/v1/config/routes/call')).status === 200);
});
