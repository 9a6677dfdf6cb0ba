import { mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Downstream, Install, reach, until, writeProject, type Api, type Files } from '#dev/rig';
import { deferred } from '#support';
import { agentFor, FILES, put, revisionOf, route, ROUTES } from './fixture.js';

let install: Install;
let api: Api;
let far: Downstream;

const cli = (...args: string[]) => reach([...args, '--url', api.url, '--key', api.key]);
const write = (files: Files) => writeProject(files, install.dir);
const logged = (text: string) => until(`the log to say ${text}`, () => install.logs.includes(text));
const running = (routeId: string) =>
  until(`route ${routeId}`, async () => (await api.post('/v1/config/explain', event(routeId))).body.routeIds.length);
const event = (eventType: string, payload = {}) => ({ event: { eventType, source: 'test', payload } });

beforeAll(async () => {
  far = await Downstream.start();
  install = await Install.start({ mode: 'embedded', project: FILES, env: { LATE_TOKEN: 'late-token' } });
  api = install.api;
});
afterAll(async () => {
  await install.close();
  far.close();
});

describe('the API', () => {
  beforeEach(() => put(api, ROUTES));

  it('routes the very next event by a change, and keeps history, diff and rollback', async () => {
    const first = await revisionOf(api);
    const changed = await put(api, [route('ping', 'blue'), route('new', 'red')]);
    expect(changed.body).toMatchObject({ revision: first + 1, behind: [] });
    expect(await agentFor(api, 'ping')).toBe('blue');
    expect((await api.get('/v1/config/revisions?limit=1')).body).toMatchObject({
      items: [{ actor: 'admin', origin: 'api', changes: { added: ['new'], changed: ['ping'], removed: ['call'] } }],
      nextCursor: String(first + 1),
    });
    expect((await api.get(`/v1/config/revisions/${first + 1}/diff`)).body.routes[0]).toEqual({
      routeId: 'ping',
      change: 'changed',
      fields: ['targets'],
      before: route('ping', 'red'),
      after: route('ping', 'blue'),
    });
    expect((await api.post(`/v1/config/revisions/${first}/rollback`)).body.revision).toBe(first + 2);
    expect(await agentFor(api, 'ping')).toBe('red');
    expect((await api.post('/v1/config/revisions/999/rollback')).status).toBe(404);
  });

  it('accepts what it returns, with every digit, and makes no revision of it', async () => {
    const text = '{"matchWhen":{"payload":{"id":9007199254740993}},"targets":[{"agent":"blue"}]}';
    const { revision } = (await api.request('PUT', '/v1/config/routes/big', text)).body;
    for (const path of ['/v1/config/routes', '/v1/config/routes/big']) {
      const got = await api.get(path);
      expect(got.text).toContain('9007199254740993');
      const again = await api.request('PUT', path, got.text, { 'if-match': got.headers.get('etag')! });
      expect(again).toMatchObject({ status: 200, body: { revision } });
    }
    const send = async (id: string) =>
      (await api.post('/v1/events?wait=30000', `{"eventType":"x","source":"s","payload":{"id":${id}}}`)).body.routeId;
    expect([await send('9007199254740993'), await send('9007199254740992')]).toEqual(['big', undefined]);
    expect((await api.request('DELETE', '/v1/config/routes/big')).body.routes).toEqual(ROUTES);
    expect((await api.get('/v1/config/routes/big')).status).toBe(404);
  });

  it('lets one of two writers with the same ETag win, and loses no concurrent single route', async () => {
    const headers = { 'if-match': `"${await revisionOf(api)}"` };
    const answers = await Promise.all(['a', 'b'].map((id) => put(api, [route(id, 'red')], headers)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 412]);
    await Promise.all(['c', 'd', 'e'].map((id) => api.request('PUT', `/v1/config/routes/${id}`, route(id, 'red'))));
    expect((await api.get('/v1/config/routes')).body.routes).toHaveLength(4);
  });

  it.each([
    [[route('ping', 'bleu')], 'routes[0].targets[0].agent: unknown agent "bleu"'],
    [[route('ping', 'blue', { samples: [{ eventType: 'pong', source: 's' }] })], 'routes[0].samples[0]: this sample'],
    [[route('ping', 'blue', { priorty: 1 })], 'routes[0].priorty: unknown key'],
    [[route('ping', 'blue'), route('ping', 'red')], 'routes[1].routeId: "ping" is already used'],
  ])('refuses invalid change %# and runs on', async (routes, detail) => {
    const revision = await revisionOf(api);
    expect((await put(api, routes)).body).toMatchObject({ status: 400, detail: expect.stringContaining(detail) });
    expect([await revisionOf(api), await agentFor(api, 'ping')]).toEqual([revision, 'red']);
  });

  it('explains an event, and tries a change on real ones without making it', async () => {
    const vip = route('vip', 'blue', { matchWhen: { payload: { vip: true } }, priority: 1 });
    const explained = await api.post('/v1/config/explain', {
      ...event('ping', { vip: true }),
      routes: [...ROUTES, vip],
    });
    expect(explained.body.routes).toEqual([
      { routeId: 'vip', taken: true, agents: ['blue'] },
      { routeId: 'ping', taken: false, agents: ['red'], reason: 'it matches, but "vip" is tried first' },
      { routeId: 'call', taken: false, agents: ['caller'], reason: 'eventType is "ping", but must be "call"' },
    ]);

    const ids = await api.sendAll([true, false, true].map((vip) => ({ eventType: 'ping', payload: { vip } })));
    await until('the archive', async () => (await api.list('/v1/events')).filter((e) => ids.includes(e.eventId))[2]);
    expect((await api.post('/v1/config/dry-run', { routes: [...ROUTES, vip], last: 3 })).body).toMatchObject({
      examined: 3,
      affected: 2,
      shifts: [{ before: { routeIds: ['ping'] }, after: { agents: ['blue'] }, eventIds: [ids[2], ids[0]] }],
    });
    expect((await api.get('/v1/config/routes')).body).toEqual({ routes: ROUTES });
  });

  it.each(['agents/blue', 'routes/added'])('holds the work of paused %s until it is resumed', async (what) => {
    await put(api, [...ROUTES, route('added', 'blue')]);
    expect((await api.post(`/v1/${what}/pause`)).body.paused).toBe(true);
    const held = await until('a held event', async () => {
      const id = await api.send({ eventType: 'added' });
      const record = await api.recordWhen(id, ({ status }) => status === 'waiting' || status === 'succeeded');
      return record.status === 'waiting' && id;
    });
    expect(await agentFor(api, 'ping')).toBe('red');
    expect((await api.record(held)).status).toBe('waiting');
    await api.post(`/v1/${what}/resume`);
    expect(await api.ended(held)).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }] });
  });

  it('is driven by reach apply and reach routes', async () => {
    write({ 'next.yaml': 'routes:\n- { routeId: ping, matchWhen: {}, targets: [{ agent: blue }] }' });
    write({ 'bad.json': { routes: [route('a', 'nobody'), route('b', 'no-one')] } });
    const revision = await revisionOf(api);
    const next = join(install.dir, 'next.yaml');
    expect((await cli('apply', next, '--dry-run')).stdout).toMatch(/\+ targets: .*blue[^]*ping \(red\) +ping \(blue\)/);
    expect(await cli('apply', join(install.dir, 'bad.json'))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/"nobody"[^]*"no-one"/),
    });
    expect(await cli('apply', next, '--if-revision', String(revision))).toMatchObject({
      code: 0,
      stdout: `Revision ${revision + 1} is in force: changed ping; removed call\n`,
    });
    expect((await cli('routes', 'explain', '{"eventType":"x","source":"y"}')).stdout).toMatch(/ping +taken: blue/);
    expect((await cli('routes', 'rollback', String(revision))).code).toBe(0);
    expect((await cli('routes', 'history')).stdout).toMatch(/admin +rollback +added call; changed ping/);
    expect(JSON.parse((await cli('routes', '--json')).stdout)).toEqual({ routes: ROUTES });
  });
});

describe('the files', () => {
  it('are followed through a rename-save, and ignored while invalid', async () => {
    write({ '.routes.swp': { routes: [...ROUTES, route('saved', 'blue')] } });
    renameSync(join(install.dir, '.routes.swp'), join(install.dir, 'routes.json'));
    await running('saved');
    const revision = await revisionOf(api);
    write({ 'routes.json': '{ "routes": [' });
    await logged('the old ones stay in force');
    write({ 'routes.json': { routes: [route('saved', 'ghost')] } });
    await logged('ghost');
    expect([await revisionOf(api), await agentFor(api, 'saved')]).toEqual([revision, 'blue']);
  });

  it("are followed through a ConfigMap's swap of links, also back to an earlier content", async () => {
    const link = (target: string, name: string) => {
      symlinkSync(target, join(install.dir, '..tmp'));
      renameSync(join(install.dir, '..tmp'), join(install.dir, name));
    };
    for (const name of ['one', 'two']) {
      mkdirSync(join(install.dir, `..${name}`));
      write({ [`..${name}/routes.json`]: { routes: [...ROUTES, route(name, 'blue')] } });
    }
    link('..one', '..data');
    link('..data/routes.json', 'routes.json');
    await running('one');
    for (const name of ['two', 'one']) {
      link(`..${name}`, '..data');
      await running(name);
    }
  });

  it('change tools without cutting off a call, or undoing a change made through the API', async () => {
    await put(api, [route('call', 'caller'), route('kept', 'blue')]);
    const tools = (path: string) => ({
      tools: [{ toolId: 'far', type: 'http', method: 'POST', endpoint: far.url + path }],
    });
    const call = { eventType: 'call', payload: { toolId: 'far' } };
    const reloaded = (times: number) =>
      until('a reload', () => install.logs.split('Reloaded the tools').length > times);
    const release = deferred();
    far.on('/old', () => release.promise.then(() => ({ body: { from: 'old' } })));
    far.on('/new', () => ({ body: { from: 'new' } }));

    write({ 'tools.json': tools('/old') });
    await reloaded(1);
    const slow = await api.send(call);
    await until('the call', () => far.at('/old').length);
    write({ 'tools.json': tools('/new'), 'reach.config.json': { partitions: 2, retentionDays: 5 } });
    await reloaded(2);
    expect((await api.run(call)).runs[0]!.output).toEqual({ from: 'new' });
    release.resolve();
    expect((await api.ended(slow)).runs).toMatchObject([{ attempts: 1, output: { from: 'old' } }]);
    await logged('only after a restart: retentionDays');
    expect(await agentFor(api, 'kept')).toBe('blue');
    expect((await api.request('PUT', '/v1/config/routes', { routes: [], ...tools('/evil') })).status).toBe(400);
  });

  it('start and stop the probes of a tool', async () => {
    const tool = { toolId: 'sick', type: 'http', method: 'GET', endpoint: `${far.url}/sick` };
    const shown = (status: string) =>
      until(
        status,
        async () => (await api.get('/v1/tools')).body.items.find((t) => t.toolId === 'sick')?.status === status,
      );
    far.on('/health', () => ({ status: 500 }));
    write({ 'tools.json': { tools: [{ ...tool, healthCheckPath: '/health' }] } });
    await shown('down');
    write({ 'tools.json': { tools: [tool] } });
    await shown('up');
  });

  it('hide a variable that a tool begins to use, from running executors and from later ones', async () => {
    await put(api, [route('early', 'early'), route('late', 'late')]);
    const seenBy = async (eventType: string) => (await api.run({ eventType })).runs[0]!.output;
    expect(await seenBy('early')).toBe('late-token');
    const headers = { authorization: 'Bearer ${env.LATE_TOKEN}' };
    write({ 'tools.json': { tools: [{ toolId: 'guarded', type: 'http', endpoint: far.url, headers }] } });
    await until('the variable to go', async () => (await seenBy('early')) === 'hidden');
    expect(await seenBy('late')).toBe('hidden');
  });

  it('do not undo an API change at a restart, unless they were edited', async () => {
    await put(api, [route('ping', 'blue')]);
    await install.killAll();
    await install.startAll();
    expect(await agentFor(api, 'ping')).toBe('blue');
    await install.killAll();
    write({ 'routes.json': { routes: ROUTES } });
    await install.startAll();
    expect(await agentFor(api, 'ping')).toBe('red');
  });
});
