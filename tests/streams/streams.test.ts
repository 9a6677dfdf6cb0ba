import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { EventSource } from 'eventsource';
import { Api, Downstream, Install, Program, reach, REACH, until } from '#dev/rig';
import { deferred } from '#support';
import { chatProject, gist, listen, openSocket } from './support.js';

let gate: Downstream;
let install: Install;
let api: Api;

const chat = (payload: object = {}, more: object = {}) => ({ eventType: 'CHAT', source: 'test', payload, ...more });
const tokenFor = async (body: object, issuer = api): Promise<string> =>
  (await issuer.post('/v1/stream/tokens', { agents: ['talker'], ...body })).body.token;

function closeGate() {
  const opened = deferred();
  gate.on('/gate', () => opened.promise.then(() => ({})));
  return opened.resolve;
}

beforeAll(async () => {
  gate = await Downstream.start();
  install = await Install.start({ mode: 'embedded', project: chatProject(gate.url) });
  api = install.api;
});
afterAll(async () => {
  await install.close();
  gate.close();
});

describe('server-sent events', () => {
  it('give a client that comes after the end every chunk and then the result, once', async () => {
    const { eventId } = await api.run(chat({ before: ['a\nb', { n: 1 }] }));
    const source = new EventSource(`${api.url}/v1/stream?eventId=${eventId}`, {
      fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, authorization: `Bearer ${api.key}` } }),
    });
    const frames: unknown[] = [];
    for (const type of ['chunk', 'result']) source.addEventListener(type, ({ data }) => frames.push(JSON.parse(data)));
    await until('it to stop reconnecting', () => source.readyState === EventSource.CLOSED);
    expect(frames).toMatchObject([
      { type: 'chunk', eventId, agent: 'talker', data: 'a\nb' },
      { type: 'chunk', data: { n: 1 } },
      { type: 'result', eventId, status: 'succeeded', record: { routeId: 'chat', runs: [{ output: 'said' }] } },
    ]);
  });

  it('resume a conversation with nothing missed and nothing repeated', async () => {
    const open = closeGate();
    const correlationId = 'resumed';
    await api.run(chat({ before: [1] }, { correlationId }));
    const first = await listen(api, { correlationId });
    await first.until(2);
    const eventId = await api.send(chat({ before: [2], gate: true, after: [3] }, { correlationId }));
    expect(await first.until(3)).toEqual([1, 'succeeded', 2]);
    first.close();
    open();
    await api.ended(eventId);

    const second = await listen(api, { correlationId }, { 'last-event-id': first.frames.at(-1).cursor });
    await second.until(2);
    await api.send(chat({ before: [4], fail: true }, { correlationId }));
    expect(await second.until(4)).toEqual([3, 'succeeded', 4, 'dead']);
    second.close();
  });

  it("give an event that is sent twice under its own id the original's result", async () => {
    const open = closeGate();
    const stream = await listen(api, { eventId: 'own id' });
    await api.sendAll(Array(2).fill(chat({ before: ['once'], gate: true }, { eventId: 'own id' })));
    await stream.until(1);
    open();
    expect(gist(await stream.all())).toEqual(['once', 'succeeded']);

    await api.run(chat({}, { eventId: 'own, and never followed' }));
    expect(gist(await (await listen(api, { eventId: 'own, and never followed' })).all())).toEqual(['succeeded']);
  });

  it('refuse what cannot be followed', async () => {
    const answers = await Promise.all(
      ['', '?eventId=a&correlationId=b', '?eventId=a&after=7', '?event=a'].map((query) =>
        api.get(`/v1/stream${query}`),
      ),
    );
    expect(answers.map(({ status, body }) => `${status} ${body.field}`)).toEqual([
      '400 eventId',
      '400 eventId',
      '400 after',
      '400 event',
    ]);
  });
});

describe("a browser's token", () => {
  it("shows statuses and its agents' chunks and outputs, and nothing else of the records", async () => {
    const correlationId = 'browser';
    const browser = await listen(api, { access_token: await tokenFor({ correlationId }) });
    const all = await listen(api, { correlationId });
    const eventId = await api.send(
      chat({ before: ['hi'], emit: true, note: 'secret' }, { correlationId, eventType: 'WATCHED' }),
    );
    await all.until(5);
    const failed = await api.send(chat({ fail: true }, { correlationId }));
    await browser.until(3);

    const common = { correlationId, cursor: expect.any(String) };
    expect(browser.frames.filter(({ type }) => type !== 'ping')).toEqual([
      { type: 'ready' },
      { type: 'chunk', eventId, agent: 'talker', data: 'hi', ...common },
      { type: 'result', eventId, status: 'succeeded', outputs: { talker: 'said' }, ...common },
      { type: 'result', eventId: failed, status: 'dead', outputs: {}, ...common },
    ]);
    expect(browser.response.headers.get('access-control-allow-origin')).toBe('*');
    expect(JSON.stringify(all.frames)).toContain('secret score');
    browser.close();
    all.close();
  });

  it('opens nothing else', async () => {
    const token = await tokenFor({ correlationId: 'mine' });
    const bearer = new Api(api.url, token);
    const answers = await Promise.all([
      ...['/v1/stream?correlationId=yours', '/v1/stream?eventId=a', '/v1/tail', '/v1/events?correlationId=mine'].map(
        (path) => bearer.get(path),
      ),
      bearer.post('/v1/stream/tokens', { correlationId: 'mine', agents: ['spy'] }),
    ]);
    expect(answers.map(({ status }) => status)).toEqual(Array(5).fill(403));
    const keyInUrl = await listen(api, { access_token: api.key, correlationId: 'mine' });
    expect([keyInUrl.response.status, keyInUrl.response.headers.get('access-control-allow-origin')]).toEqual([
      401,
      '*',
    ]);
    const preflight = await fetch(`${api.url}/v1/stream`, { method: 'OPTIONS' });
    expect(preflight.headers.get('access-control-allow-headers')).toContain('last-event-id');

    const { request, socket } = await openSocket(api, token);
    expect(await request({ type: 'send', id: 1, event: chat() })).toMatchObject({ error: { code: 'FORBIDDEN' } });
    expect(await request({ type: 'follow', id: 2, correlationId: 'yours' })).toMatchObject({
      error: { code: 'FORBIDDEN' },
    });
    expect(await request({ type: 'follow', id: 3 })).toEqual({ type: 'ack', id: 3 });
    socket.close();
  });

  it('ends its stream when it runs out', async () => {
    const { access_token, stream } = await until('a token to be used before it runs out', async () => {
      const access_token = await tokenFor({ correlationId: 'brief', ttlSec: 2 });
      const stream = await listen(api, { access_token });
      return stream.response.status !== 401 && { access_token, stream };
    });
    expect((await stream.all()).at(-1)).toMatchObject({
      type: 'closed',
      code: 'UNAUTHENTICATED',
    });
    await until('it to be refused', async () => (await listen(api, { access_token })).response.status === 401);
  });
});

describe('a WebSocket', () => {
  it('acknowledges each event once it is stored, and a bad request fails alone', async () => {
    const { socket, frames, request, next } = await openSocket(api);
    socket.send('{"type":');
    const answers = await Promise.all([
      request({ type: 'send', id: 'bad', event: { source: 'test' } }),
      request({ type: 'send', id: 'odd', event: chat(), folow: true }),
      request({ type: 'shout', id: 'loud' }),
      ...[0, 1, 2].map((id) => request({ type: 'send', id, event: chat({ before: [id] }), follow: true })),
    ]);
    expect(frames[0]).toMatchObject({ type: 'error', error: { code: 'INVALID_JSON' } });
    expect(answers.slice(0, 3).map(({ error }) => error.field)).toEqual(['eventType', 'folow', 'type']);
    for (const { id, eventId } of answers.slice(3)) {
      expect(await next(id, 'result')).toMatchObject({ eventId });
      expect(frames.filter((frame) => frame.id === id).map(({ type }) => type)).toEqual(['ack', 'chunk', 'result']);
    }
    socket.close();
  });

  it('follows a correlationId until it is told to stop', async () => {
    const { socket, frames, request, next } = await openSocket(api);
    const correlationId = 'socket';
    await Promise.all(['kept', 'dropped'].map((id) => request({ type: 'follow', id, correlationId })));
    socket.send(JSON.stringify({ type: 'unfollow', id: 'dropped' }));
    await request({ type: 'send', id: 1, event: chat({ before: ['a'] }, { correlationId }) });
    await next('kept', 'result');
    expect(gist(frames)).toEqual(['a', 'succeeded']);
    socket.close();
  });

  it("keeps to its key's scopes and sources, and ends with its key, as do that key's tokens", async () => {
    const keyFor = async (rights: object) => new Api(api.url, (await api.post('/v1/keys', rights)).body.key);
    const sender = await openSocket(await keyFor({ name: 'sender', scopes: ['publish'], sources: ['test'] }));
    const answers = await Promise.all([
      sender.request({ type: 'send', id: 1, event: chat() }),
      sender.request({ type: 'send', id: 2, event: chat({}, { source: 'other' }) }),
      sender.request({ type: 'send', id: 3, event: chat(), follow: true }),
      sender.request({ type: 'follow', id: 4, correlationId: 'any' }),
    ]);
    expect(answers.map(({ type, error }) => error?.status ?? type)).toEqual(['ack', 403, 403, 403]);
    await expect(openSocket(await keyFor({ name: 'operator', scopes: ['operate'] }))).rejects.toThrow('403');

    const reader = await keyFor({ name: 'reader', scopes: ['read'] });
    const browser = await listen(api, { access_token: await tokenFor({ correlationId: 'revoked' }, reader) });
    for (const name of ['sender', 'reader']) await api.request('DELETE', `/v1/keys/${name}`);
    expect(await sender.closed).toBe(1001);
    expect((await browser.all()).at(-1)).toMatchObject({ type: 'closed', detail: 'The key was revoked.' });
  });

  it('is refused without a key, and closed by a message over the limit', async () => {
    await expect(openSocket(new Api(api.url, 'wrong'))).rejects.toThrow('401');
    const { socket, closed } = await openSocket(api);
    socket.send('x'.repeat(2 ** 21));
    expect(await closed).toBe(1009);
  });

  it('is cut off when it does not read, and can then get everything at its own pace', async () => {
    const slow = await openSocket(api);
    await slow.request({ type: 'follow', id: 1, correlationId: 'flood' });
    slow.socket.pause();
    const { eventId } = await api.run(chat({ megabytes: 30 }, { correlationId: 'flood' }));
    slow.socket.resume();
    expect(await slow.closed).toBe(1006);
    expect(gist(slow.frames).length).toBeLessThan(30);

    const rest = await (await listen(api, { eventId, after: slow.frames.at(-1).cursor ?? '' })).all();
    const numbers = Array.from({ length: 30 }, (_, n) => String(n));
    expect(gist([...slow.frames, ...rest]).map((data) => data.trim())).toEqual([...numbers, 'succeeded']);
  });

  it('leaves alone a request that offers some other upgrade', async () => {
    const headers = { authorization: `Bearer ${api.key}`, connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c' };
    const event = JSON.stringify(chat({ padding: 'x'.repeat(200_000) }));
    const [response] = await once(request(`${api.url}/v1/events`, { method: 'POST', headers }).end(event), 'response');
    expect([response.statusCode, JSON.parse(await text(response))]).toEqual([202, { eventId: expect.any(String) }]);
  });
});

describe('reach tail', () => {
  const env = () => ({ REACH_URL: api.url, REACH_API_KEY: api.key });

  it('prints events as they end or begin to wait, all or filtered', async () => {
    const all = new Program([REACH, 'tail'], { env: env() });
    const dead = new Program([REACH, 'tail', '--json', '--status', 'dead', '--agent', 'talker', '--count', '1'], {
      env: env(),
    });
    await Promise.all([all, dead].map((tail) => tail.printed(/Waiting for events/)));
    const { eventId } = await api.run(chat());
    const [held, odd] = await api.sendAll([{ eventType: 'HELD' }, { eventType: 'ODD', source: '\u001b[2J' }]);
    const failed = await api.send(chat({ fail: true }));

    expect(await dead.exited).toBe(0);
    expect(JSON.parse(dead.stdout)).toMatchObject({ eventId: failed, status: 'dead' });
    await all.printed(new RegExp(`${eventId}  succeeded  CHAT from test  talker  \\d`));
    await all.printed(new RegExp(`${held}  waiting .* on agent nobody`));
    await all.printed(new RegExp(`${odd}  unrouted   ODD from \\\\u001b`));
    await all.printed(new RegExp(`${failed}  dead .* EXECUTOR_FAILED: secret cause`));
    await all.kill();
  });

  it('fails on a filter that cannot match', async () => {
    expect(await reach(['tail', '--status', 'ded'], { env: env() })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('status'),
    });
  });
});
