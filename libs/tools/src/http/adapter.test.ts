import { parseVerbatim } from '#json';
import { closedUrl, open, refusedFor, serve, until } from '../test/harness.js';
import { holdTimeouts } from '../test/timeouts.js';
import { retryAfterMs } from './response.js';

const http = (endpoint, more = {}, options = {}) => open({ type: 'http', endpoint, ...more }, options);
const answering = (status, body = '', headers = {}) =>
  serve((_hit, response) => void response.writeHead(status, headers).end(body));

describe('requests', () => {
  it('sends a write with its token and returns the answer with exact numbers', async () => {
    const { url, hits } = await serve(() => '\uFEFF{\n "id": 12345678901234567890, "n": 1.000000000000000000001}');
    const { call } = http(
      '${env.URL}/tickets',
      {
        headers: { Authorization: 'Bearer ${env.TOKEN}', 'X-Team': '${payload.team?}' },
        bodyTemplate: { title: '${payload.title}', content: '${payload.content}', from: '${event.source}' },
      },
      { env: { URL: `${url}/`, TOKEN: 'tickets-token' } },
    );
    const result = await call({ title: '${env.TOKEN}' }, { event: { source: 'mail' }, correlationId: 'c-1' });
    expect(result.data).toBe('{"id":12345678901234567890,"n":1.000000000000000000001}');
    expect(hits).toMatchObject([
      {
        method: 'POST',
        url: '/tickets',
        body: '{"title":"${env.TOKEN}","from":"mail"}',
        headers: { authorization: 'Bearer tickets-token', 'idempotency-key': 'token-1', 'x-correlation-id': 'c-1' },
      },
    ]);
    expect(hits[0].headers).not.toHaveProperty('x-team');
  });

  it('passes any JSON through unchanged, also past a schema', async () => {
    const { url, hits } = await serve((hit) => hit.body);
    const text = '{"__proto__":{"a":1},"s":"\\u0000\\ud800😀","id":9223372036854775807}';
    const inputSchema = { properties: { id: { type: 'integer' } } };
    expect((await http(url, { inputSchema }).call(parseVerbatim(text))).data).toBe(text);
    expect(hits[0].body).toBe(text);
  });

  it('keeps values inside their segment or parameter', async () => {
    const { url, hits } = await serve(() => 'plain');
    const query = { tag: '${payload.tags}', page: '${payload.page?}', size: 5, note: 'a ${payload.q}' };
    const endpoint = `${url}/é/\${payload.id}/x y?key=\${env.KEY}&q=\${payload.q}`;
    const { call } = http(endpoint, { method: 'GET', query }, { env: { KEY: 'a+b&c' } });
    expect((await call({ id: 'a/b?c#', q: '&x=1', tags: ['a', 2] })).value).toBe('plain');
    expect(hits[0].url).toBe(
      '/%C3%A9/a%2Fb%3Fc%23/x%20y?key=a%2Bb%26c&q=%26x%3D1&tag=a&tag=2&size=5&note=a%20%26x%3D1',
    );
    expect(hits[0].headers).not.toHaveProperty('idempotency-key');
  });

  it.each([
    [{ id: '' }, 'id'],
    [{ id: undefined }, 'id'],
    [{ id: '..' }, 'id'],
    [{ id: 'a/../b' }, 'id'],
    [{ id: '\ud800' }, 'id'],
    [{ id: {} }, 'id'],
    [{ site_url: '' }, 'site_url'],
    [{ who: 'a\r\nx-admin: 1' }, 'who'],
    [{ user: {} }, 'user.name'],
    [{ user: { name: 'n', age: 3 } }, 'user.age'],
  ])('refuses %j before anything is sent', async (args, field) => {
    const { url, hits } = await serve(() => '');
    const user = { required: ['name'], properties: { name: {} }, additionalProperties: false };
    const { call } = http(`${url}/\${payload.id}`, {
      query: { site: '${payload.site_url}' },
      headers: { who: '${payload.who}' },
      inputSchema: { properties: { user } },
    });
    expect(await call({ id: 1, site_url: 's', who: 'w', ...args })).toMatchObject(refusedFor(field));
    expect(hits).toEqual([]);
  });

  it('encodes a form, with the token where a template asks for it', async () => {
    const { url, hits } = await answering(204);
    const bodyTemplate = { note: '${payload.note}', meta: { ref: '${call.token}' }, ids: [1, 2], items: [{ n: 1 }] };
    expect((await http(url, { bodyFormat: 'form', bodyTemplate }).call({ note: 'a&b=c' })).data).toBe('null');
    expect(hits[0].headers['content-type']).toBe('application/x-www-form-urlencoded');
    expect([...new URLSearchParams(hits[0].body)].join(' ')).toBe(
      'note,a&b=c meta[ref],token-1 ids,1 ids,2 items[0][n],1',
    );
  });

  it('decodes the charset that the answer names', async () => {
    const { url } = await answering(200, Buffer.from([0xd6, 0xd0]), { 'content-type': 'text/plain; charset=gbk' });
    expect((await http(url).call()).value).toBe('中');
  });
});

describe('failures', () => {
  it.each([
    [400, 'TOOL_FAILED', false, true],
    [408, 'TOOL_FAILED', true, false],
    [409, 'TOOL_FAILED', true, false],
    [425, 'TOOL_FAILED', true, true],
    [429, 'RATE_LIMITED', true, true],
    [500, 'TOOL_FAILED', true, false],
    [503, 'TOOL_FAILED', true, true],
    [307, 'TOOL_FAILED', false, false],
  ])('classifies a %i', async (status, code, retryable, notApplied) => {
    const { url, hits } = await answering(status, 'no '.repeat(9999), { 'retry-after': '2', location: '/again' });
    const result = await http(url, { notAppliedStatuses: [503] }, { maxResultBytes: 5000 }).call();
    expect(result).toMatchObject({ notApplied, error: { code, status, retryable, retryAfterMs: 2000, toolId: 't' } });
    expect(result.error.message).toMatch(/^The service answered \d+: no no.{500,600}$/);
    expect(hits).toHaveLength(1);
  });

  it.each([
    ['Sun, 06 Nov 1994 08:49:37 GMT', 7000],
    ['Sun Nov  6 08:49:37 1994', 7000],
    ['Sun, 06 Nov 1994 08:00:00 GMT', 0],
    ['-5', undefined],
    ['soon', undefined],
  ])('reads Retry-After: %s', (header, ms) => {
    expect(retryAfterMs(header, Date.UTC(1994, 10, 6, 8, 49, 30))).toBe(ms);
  });

  it('proves nothing happened when it could not connect', async () => {
    const result = await http(await closedUrl()).call();
    expect(result).toMatchObject({
      notApplied: true,
      error: { code: 'TOOL_FAILED', stage: 'connect', retryable: true },
    });
  });

  it.each([
    ['POST', false, 2],
    ['GET', true, 3],
  ])('when a kept-alive connection drops under a %s, repeats it: %s', async (method, ok, count) => {
    const { url, hits } = await serve((_hit, response) => (hits.length === 2 ? void response.destroy() : {}));
    const { call } = http(url, { method });
    await call();
    expect(await call()).toMatchObject(ok ? { ok } : { ok, notApplied: false });
    expect(hits).toHaveLength(count);
  });

  it('times out with an unknown outcome and hangs up', async () => {
    let closed = false;
    const { url, hits } = await serve((_hit, response) => void response.on('close', () => (closed = true)));
    holdTimeouts(() => hits.length > 0);
    const result = await http(url, { timeoutMs: 1000 }).call();
    expect(result).toMatchObject({
      notApplied: false,
      error: { code: 'TIMEOUT', layer: 'timeout', stage: 'request', limit: 1000, retryable: true },
    });
    expect(result.error.used).toBeGreaterThan(900);
    await until(() => closed);
  });

  it('never sends a call that was cancelled while it connected', async () => {
    const { url, hits } = await serve(() => ({}));
    const { registry, call } = http(url);
    const controller = new AbortController();
    const sending = (await registry.resolve('t'))
      .prepare({ late: 1 })
      .send({ timeoutMs: 9000, signal: controller.signal });
    controller.abort();
    expect(await sending).toMatchObject({ notApplied: true, error: { code: 'CANCELLED' } });
    await call();
    await call();
    expect(hits.map((hit) => hit.body)).toEqual(['{}', '{}']);
  });

  it('refuses a large result of a read, and marks that of a write', async () => {
    const { url } = await serve(() => 'x'.repeat(2000));
    const options = { maxResultBytes: 1000 };
    expect((await http(url, { method: 'GET' }, options).call()).error).toMatchObject({ code: 'RESULT_TOO_LARGE' });
    expect((await http(url, {}, options).call()).value).toEqual({ resultOmitted: 'too-large' });
  });

  it.each(['breaks', 'stalls'])('reports a write as done when its answer %s', async (how) => {
    const { url } = await serve((_hit, response) => {
      response.writeHead(201).write('{"id":', () => how === 'breaks' && response.socket.end());
    });
    holdTimeouts(({ stage }) => stage === 'response');
    expect((await http(url, { timeoutMs: how === 'stalls' ? 300 : 30_000 }).call()).value).toEqual({
      resultOmitted: 'unreadable',
    });
  });
});

describe('redirects', () => {
  const env = { KEY: 'a-secret-key' };
  const config = { method: 'GET', headers: { 'x-key': '${env.KEY}' }, auth: { type: 'bearer', tokenEnv: 'KEY' } };

  it('keeps credentials within the origin and drops them beyond it', async () => {
    const other = await serve(() => ({ far: true }));
    const { url, hits } = await serve((hit, response) => {
      response.writeHead(302, { location: hit.url === '/' ? '/next' : other.url }).end();
    });
    expect((await http(url, config, { env }).call()).value).toEqual({ far: true });
    expect(hits[1].headers).toMatchObject({ 'x-key': env.KEY, authorization: `Bearer ${env.KEY}` });
    expect(JSON.stringify(other.hits)).not.toContain(env.KEY);
  });

  it.each([
    ['a secret in the URL', `/?key=${env.KEY}`, config],
    ['a body', '/', { method: 'POST', effect: 'read' }],
  ])('does not take %s to another origin', async (_what, path, tool) => {
    const other = await serve(() => '');
    const { url } = await answering(307, '', { location: other.url + path });
    expect((await http(url, tool, { env }).call()).error.message).toMatch(/redirect was not followed/);
    expect(other.hits).toEqual([]);
  });

  it('ends a loop, and takes See Other as the success of a write', async () => {
    const { url, hits } = await answering(303, '', { location: '/7' });
    expect((await http(url).call()).value).toEqual({ location: '/7' });
    expect((await http(url, { method: 'GET' }).call()).error.message).toBe('More than 5 redirects.');
    expect(hits).toHaveLength(7);
  });
});
