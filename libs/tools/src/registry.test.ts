import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { log } from '#support';
import { closedUrl, open, serve, tempDir, until } from './test/harness.js';

const bearer = (endpoint) => ({ type: 'http', endpoint, auth: { type: 'bearer', tokenEnv: 'KEY' } });

it('suggests the nearest tool', async () => {
  const { registry } = open(
    ['ticket.create', 'mail.send'].map((toolId) => ({ toolId, type: 'shell', command: ['true'] })),
  );
  expect(await registry.resolve('tikcet.create')).toMatchObject({
    code: 'TOOL_NOT_REGISTERED',
    retryable: false,
    message: 'No tool is named tikcet.create. The nearest is ticket.create.',
  });
});

it('disables only the tools whose variables are unset or unusable, and says so once at start', async () => {
  const logged = jest.spyOn(log, 'error');
  const { url } = await serve(() => ({}));
  const tools = [
    bearer(url),
    { toolId: 'odd', type: 'http', endpoint: '${env.URL}/x' },
    { toolId: 'fine', type: 'http', endpoint: url },
  ];
  const { registry, call } = open(tools, { env: { URL: 'no-scheme-secret' } });
  await until(() => logged.mock.calls.length === 2);
  expect((await call()).error).toMatchObject({
    code: 'TOOL_DISABLED',
    message: 'Disabled: neither KEY nor KEY_FILE is set.',
  });
  expect((await call({}, { toolId: 'fine' })).ok).toBe(true);
  const described = await registry.describe();
  expect(described.map(({ error }) => error?.code)).toEqual(['TOOL_DISABLED', 'TOOL_DISABLED', undefined]);
  expect(JSON.stringify([described, logged.mock.calls])).not.toMatch(/127\.0|no-scheme/);
  expect(logged).toHaveBeenCalledTimes(2);
});

it('follows a secret file as it appears and rotates, and goes on hiding the old value', async () => {
  const dir = tempDir();
  const put = (value) => {
    writeFileSync(join(dir, 'next'), `${value}\n`);
    renameSync(join(dir, 'next'), join(dir, 'key'));
  };
  const { url, hits } = await serve(() => hits.map(({ headers }) => headers.authorization));
  const { call } = open(bearer(url), { dir, env: { KEY_FILE: 'key' } });
  expect((await call()).error.code).toBe('TOOL_DISABLED');
  put('first-secret');
  await until(async () => (await call()).ok);
  put('second-secret');
  await until(async () => (await call()).ok && hits.at(-1).headers.authorization === 'Bearer second-secret');
  expect(hits[0].headers.authorization).toBe('Bearer first-secret');
  expect(new Set((await call()).value)).toEqual(new Set(['Bearer [REDACTED]']));
});

it('hides echoed credentials in data and errors, and leaves a base URL alone', async () => {
  const { url } = await serve(({ headers, url: path, body }, response) => {
    response.statusCode = JSON.parse(body).status;
    return { link: `${url}/customer-accounts/7`, auth: headers.authorization, path, region: 'a region' };
  });
  const env = { BASE: `${url}/customer-accounts`, PASSWORD: 'pw"1', HOOK: `${url}/hooks/T0k3nT0k3nT0k3nXY`, R: 'a' };
  const auth = { type: 'basic', username: 'me', passwordEnv: 'PASSWORD' };
  const { call } = open(
    [
      { type: 'http', endpoint: '${env.BASE}/x', auth, query: { r: '${env.R}', p: '${env.PASSWORD}' } },
      { toolId: 'hook', type: 'http', endpoint: '${env.HOOK}' },
    ],
    { env },
  );
  const clean = {
    link: `${env.BASE}/7`,
    auth: 'Basic [REDACTED]',
    path: '/customer-accounts/x?r=a&p=[REDACTED]',
    region: 'a region',
  };
  expect((await call({ status: 200 })).value).toEqual(clean);
  expect((await call({ status: 500 })).error.message).toBe(`The service answered 500: ${JSON.stringify(clean)}`);
  expect((await call({ status: 200 }, { toolId: 'hook' })).value.path).toBe('/hooks/[REDACTED]');
});

it("probes the endpoint's origin", async () => {
  let status = 200;
  const { url, hits } = await serve((_hit, response) => void response.writeHead(status).end('x'.repeat(9000)));
  const tool = { type: 'http', endpoint: `${url}/a/\${payload.id}`, healthCheckPath: '/healthz' };
  const { registry } = open([tool, { ...tool, toolId: 'down', endpoint: await closedUrl() }]);
  expect(await registry.probe('t')).toBeUndefined();
  status = 503;
  expect(await registry.probe('t')).toBe('The health check answered 503.');
  expect(await registry.probe('down')).toMatch(/ECONNREFUSED/);
  expect(hits[0].url).toBe('/healthz');
});
