import { open, serve } from '../test/harness.js';

const env = { SECRET: 'client secret+1' };

async function setUp({ auth = {}, grant = (n) => ({ access_token: `access-token-${n}`, expires_in: 3600 }) } = {}) {
  const revoked = new Set();
  const issuer = await serve((hit, response) => grant(issuer.hits.length, hit, response));
  const api = await serve(({ headers }, response) => {
    if (revoked.has(headers.authorization) || revoked.has('all')) response.statusCode = 401;
    return { saw: headers.authorization };
  });
  const oauth = {
    type: 'oauth2',
    tokenUrl: issuer.url,
    clientId: 'id',
    clientSecretEnv: 'SECRET',
    scope: 'a b',
    ...auth,
  };
  return { ...open({ type: 'http', endpoint: api.url, auth: oauth }, { env }), issuer, api, revoked };
}

it('shares one token between calls, and hides it', async () => {
  const { call, issuer, api } = await setUp();
  const results = await Promise.all([call(), call(), call()]);
  expect(results.map(({ value }) => value.saw)).toEqual(Array(3).fill('Bearer [REDACTED]'));
  expect(api.hits[0].headers.authorization).toBe('Bearer access-token-1');
  expect(issuer.hits).toMatchObject([
    {
      body: 'grant_type=client_credentials&scope=a+b',
      headers: { authorization: `Basic ${btoa('id:client%20secret%2B1')}` },
    },
  ]);
});

it('renews a refused token once', async () => {
  const { call, api, revoked } = await setUp();
  revoked.add('Bearer access-token-1');
  expect((await call()).ok).toBe(true);
  revoked.add('all');
  expect(await call()).toMatchObject({ notApplied: true, error: { status: 401, retryable: false } });
  expect(api.hits.map(({ headers }) => headers.authorization.at(-1))).toEqual(['1', '2', '2', '3']);
});

it('renews a token that has expired', async () => {
  const { call, issuer } = await setUp({ grant: (n) => ({ access_token: `access-token-${n}`, expires_in: 0 }) });
  await call();
  await call();
  expect(issuer.hits).toHaveLength(2);
});

it('reports a failed grant without the secret, having sent nothing', async () => {
  const grant = (_n, hit, response) => void response.writeHead(503).end(hit.body);
  const { call, api } = await setUp({ auth: { clientAuth: 'body' }, grant });
  expect(await call()).toMatchObject({
    notApplied: true,
    error: { stage: 'auth', retryable: true, message: expect.stringMatching(/client_secret=\[REDACTED\]$/) },
  });
  expect(api.hits).toEqual([]);
});

it('counts a token endpoint that hangs against the timeout', async () => {
  const { call } = await setUp({ grant: () => undefined });
  expect(await call({}, { timeoutMs: 200 })).toMatchObject({
    notApplied: true,
    error: { code: 'TIMEOUT', stage: 'auth' },
  });
});
