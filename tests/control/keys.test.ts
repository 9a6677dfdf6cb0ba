import { Api, Install, reach } from '#dev/rig';
import { FILES, put, route, ROUTES, withKey } from './fixture.js';

const SCOPES = ['publish', 'read', 'operate', 'confirm', 'configure', 'execute', 'tools', 'admin'];
/** The only paths that may answer without a key: these hold no data, and a webhook has its signature. */
const OPEN = /^\/(|healthz|readyz|metrics|metrics|openapi\.json|v1\/hooks\/\{\w+\})$/;

let install: Install;
let admin: Api;

beforeAll(async () => {
  install = await Install.start({ mode: 'embedded', project: FILES });
  admin = install.api;
});
afterAll(() => install.close());

it('refuses no key and the wrong scope on every route in the OpenAPI document', async () => {
  const { paths } = (await admin.get('/openapi.json')).body as {
    paths: Record<string, Record<string, { security: { apiKey?: string[] }[] }>>;
  };
  const operations = Object.entries(paths)
    .filter(([path]) => !OPEN.test(path))
    .flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, { security }]) => ({ path, method, security })),
    );
  expect(operations.length).toBeGreaterThan(35);

  const lacking = new Map<string, string>();
  for (const { path, method, security } of operations) {
    const needed = security.flatMap(({ apiKey = [] }) => apiKey);
    const name = `not-${needed.join('-')}`;
    const others = SCOPES.filter((scope) => !needed.includes(scope));
    if (!lacking.has(name)) lacking.set(name, (await withKey(admin, name, others)).key);
    const statuses = [];
    for (const key of [undefined, 'reach_unknown', lacking.get(name)]) {
      const response = await fetch(admin.url + path.replace(/\{\w+\}/g, 'x'), {
        method: method.toUpperCase(),
        headers: key ? { authorization: `Bearer ${key}` } : {},
      });
      await response.body?.cancel();
      statuses.push(response.status);
    }
    expect({ method, path, statuses }).toEqual({ method, path, statuses: [401, 401, 403] });
  }
});

it('takes no key from a URL, and no token that it did not sign', async () => {
  expect((await fetch(`${admin.url}/v1/agents?access_token=${admin.key}`)).status).toBe(401);
  const claims = Buffer.from('{"confirmationId":"x"}').toString('base64url');
  expect((await new Api(admin.url, `token.${claims}.${'A'.repeat(43)}`).get('/v1/confirmations/x')).status).toBe(401);
});

it('shows a key once, revokes it, and records who did what', async () => {
  const cli = (...args: string[]) => reach([...args, '--url', admin.url, '--key', admin.key]);
  const key = (await cli('keys', 'create', 'ops', '--scopes', 'read,operate', '--agents', 'blue')).stdout.trim();
  const ops = new Api(admin.url, key);
  expect((await ops.post('/v1/agents/blue/resume')).status).toBe(200);
  expect((await ops.post('/v1/agents/red/pause')).status).toBe(403);
  expect((await admin.post('/v1/keys', { name: 'ops', scopes: ['read'] })).status).toBe(409);
  expect((await cli('keys', 'revoke', 'ops')).code).toBe(0);
  expect((await ops.get('/v1/agents')).status).toBe(401);
  expect((await admin.request('DELETE', '/v1/keys/ops')).status).toBe(404);

  expect((await cli('keys')).stdout).toMatch(/ops +key:\w+ +read,operate +agents=blue +\S+Z +\S+Z/);
  expect((await cli('audit', '--limit', '3')).stdout).toMatch(
    /admin +key.revoke +ops.*\n.* ops +agent.resume +blue.*\n.* admin +key.create +ops/,
  );
  expect((await admin.get('/v1/keys')).text + (await admin.get('/v1/audit')).text + install.logs).not.toContain(key);
});

it.each([
  [{ name: 'admin', scopes: ['read'] }, 'name'],
  [{ name: 'a', scopes: ['root'] }, 'scopes'],
  [{ name: 'a', scopes: ['publish'], sources: [] }, 'sources'],
  [{ name: 'a', scopes: ['admin'], routes: ['ping'] }, 'routes'],
])('refuses to create %j', async (body, field) => {
  expect((await admin.post('/v1/keys', body)).body).toMatchObject({ status: 400, field });
});

it('keeps a key to its routes, also through a rollback, and away from real events', async () => {
  const team = await withKey(admin, 'team', ['configure'], { routes: ['mine'] });
  const mine = route('mine', 'blue');
  const { revision } = (await put(admin, [route('ping', 'blue')])).body;
  await put(admin, ROUTES);
  expect((await put(team, [...ROUTES, mine])).status).toBe(200);
  const grab = { ...mine, matchWhen: { eventType: 'ping' }, priority: 1 };
  const refused = [
    await team.request('PUT', '/v1/config/routes/mine', grab),
    await team.request('PUT', '/v1/config/routes/other', { ...grab, routeId: 'other' }),
    await team.request('DELETE', '/v1/config/routes/ping'),
    await team.post(`/v1/config/revisions/${revision}/rollback`),
    await team.post('/v1/config/dry-run', { routes: ROUTES, last: 10 }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
  expect((await team.get('/v1/config/routes')).body).toEqual({ routes: [...ROUTES, mine] });
});

it('keeps a sender to its sources, one by one in a batch', async () => {
  const shop = await withKey(admin, 'shop', ['publish'], { sources: ['shop'] });
  const events = ['shop', 'bank'].map((source) => ({ eventType: 'ping', source }));
  expect((await shop.post('/v1/events', events[0])).status).toBe(202);
  expect((await shop.post('/v1/events', events[1])).status).toBe(403);
  expect((await shop.post('/v1/events/batch', events)).body.items).toMatchObject([
    { eventId: expect.any(String) },
    { error: { code: 'FORBIDDEN' } },
  ]);
});

it.each(['bizKey', 'eventId'])("shows a sender its own answer, and nobody else's for a guessed %s", async (field) => {
  const sender = await withKey(admin, `sender-${field}`, ['publish']);
  const send = (api: Api, payload: object) =>
    api.post('/v1/events?wait=30000', { eventType: 'ping', source: 'shop', [field]: `order-${field}`, payload });
  const payload = { card: 'secret' };
  const own = { runs: [{ output: { payload } }], timeline: [] };
  expect((await send(sender, payload)).body).toMatchObject(own);
  expect((await send(sender, payload)).body).toMatchObject(own);
  const guess = await send(sender, {});
  expect(guess.body).toMatchObject({ status: 'duplicate', runs: [] });
  expect(guess.text).not.toContain('secret');
  expect((await send(admin, {})).body.runs).toMatchObject(own.runs);
});
