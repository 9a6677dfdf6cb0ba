import { execFileSync } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { request } from 'node:http';
import { verifySlackRequest } from '@slack/bolt';
import { CloudEvent, emitterFor, HTTP, Mode } from 'cloudevents';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';
import { Install, until, writeProject, type Response } from '#dev/rig';
import { editTriggers, eventsOf, keptBytes, projectWith, unique, untilStatus, viewOf } from './fixture.js';

const SECRET = `whsec_${Buffer.from('a secret for these tests').toString('base64')}`;
const OTHER = `whsec_${Buffer.from('quite another secret').toString('base64')}`;
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };
const hook = (triggerId: string, provider: string, rest = {}) => ({
  triggerId,
  type: 'webhook',
  provider,
  secretEnv: 'HOOK_SECRET',
  ...rest,
});
const TRIGGERS = [
  ...['standard', 'github', 'stripe', 'slack'].map((provider) => hook(provider, provider)),
  hook('keyed', 'token', { eventType: '${headers.X-Kind}', bizKey: '${payload.id}' }),
  hook('rotating', 'token', { secretEnv: 'HOOK_NEW', previousSecretEnv: 'HOOK_OLD' }),
  hook('unset', 'github', { secretEnv: 'HOOK_UNSET' }),
  { triggerId: 'clock', type: 'cron', schedule: '* * * * * *', eventType: 'TICK' },
  { triggerId: 'homeless', type: 'kafka', topic: 'orders' },
];

/** Octokit can only be imported as an ES module, which jest does not do. */
function signAsGitHub(secret: string, body: string) {
  const script = `import('@octokit/webhooks-methods').then((octokit) => octokit.sign(...process.argv.slice(1))).then(console.log)`;
  return execFileSync(process.execPath, ['-e', script, secret, body], { encoding: 'utf8' }).trim();
}

type Sign = (body: string, secret: string, atSec: number) => Promise<Record<string, string>>;
const SIGNERS: Record<string, Sign> = {
  standard: async (body, secret, atSec) => {
    const id = `msg_${body.length}`;
    const signature = new Webhook(secret).sign(id, new Date(atSec * 1000), body);
    return { 'webhook-id': id, 'webhook-timestamp': `${atSec}`, 'webhook-signature': `v1,AAAA ${signature}` };
  },
  github: async (body, secret) => ({
    'x-hub-signature-256': signAsGitHub(secret, body),
    'x-github-event': 'paid',
    'x-github-delivery': unique('delivery'),
  }),
  stripe: async (payload, secret, timestamp) => ({
    'stripe-signature': Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp }),
  }),
  // Slack publishes a verifier and no signer, so its verifier vouches for this one.
  slack: async (body, signingSecret, atSec) => {
    const signature = `v0=${createHmac('sha256', signingSecret).update(`v0:${atSec}:${body}`).digest('hex')}`;
    const headers = { 'x-slack-signature': signature, 'x-slack-request-timestamp': atSec };
    verifySlackRequest({ signingSecret, body, headers, nowMilliseconds: atSec * 1000 });
    return { ...headers, 'x-slack-request-timestamp': `${atSec}` };
  },
};
const signed = (provider: string, body: string, secret = SECRET, ageSec = 0) =>
  SIGNERS[provider]!(body, secret, Math.floor(Date.now() / 1000) - ageSec);

let install: Install;
const post = (triggerId: string, body: string, headers: object) =>
  install.api.post(`/v1/hooks/${triggerId}`, body, { authorization: '', ...headers });
const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
async function recordOf(answer: Response | Promise<Response>) {
  expect(await answer).toMatchObject({ status: 202 });
  return install.api.ended((await answer).body.eventId);
}

beforeAll(async () => {
  install = await Install.start({
    mode: 'embedded',
    project: { ...projectWith(TRIGGERS), 'secrets/new': 'first\n' },
    env: { HOOK_SECRET: SECRET, HOOK_NEW_FILE: 'secrets/new', HOOK_OLD_FILE: 'secrets/old', HOOK_PLAIN: 'shown' },
  });
});
afterAll(() => install.close());

describe.each(Object.keys(SIGNERS))('a %s webhook', (provider) => {
  const body = `{\n  "id": "evt_1", "event_id": "Ev1", "type": "paid",\n  "名": "退款", "amount": 9007199254740993\n}`;

  it('becomes one event however often it is delivered, with every digit and no secret', async () => {
    const headers = await signed(provider, body);
    const first = await recordOf(post(provider, body, headers));
    expect(first).toMatchObject({ status: 'succeeded', eventType: 'paid', source: provider, payload: { 名: '退款' } });
    expect(first.runs[0]!.output).toEqual(['HOOK_PLAIN']);
    const { text } = await install.api.get(`/v1/events/${first.eventId}`);
    expect(text).toContain('9007199254740993');
    expect(text).not.toContain(
      Object.entries(headers)
        .find(([name]) => /signature/.test(name))![1]
        .slice(-20),
    );
    const again = await recordOf(post(provider, body, await signed(provider, body, SECRET, 60)));
    expect(again).toMatchObject({ status: 'duplicate', duplicateOf: first.eventId });
  });

  it('is refused if changed, signed by another, unsigned or old', async () => {
    const before = await viewOf(install.api, provider);
    const answers = [
      await post(provider, `${body} `, await signed(provider, body)),
      await post(provider, body, await signed(provider, body, OTHER)),
      await post(provider, body, bearer(install.api.key)),
    ];
    for (const answer of answers) expect(answer).toMatchObject({ status: 401, body: { code: 'BAD_SIGNATURE' } });
    expect(await viewOf(install.api, provider)).toMatchObject({ received: before.received, refused: 3 });
    const old = await post(provider, body, await signed(provider, body, SECRET, 400));
    expect(old.body.code).toBe(provider === 'github' ? undefined : 'STALE_TIMESTAMP');
  });
});

describe('webhooks', () => {
  it("answer Slack's challenge only when it is signed", async () => {
    const body = JSON.stringify({ type: 'url_verification', challenge: 'abc' });
    expect(await post('slack', body, await signed('slack', body))).toMatchObject({ body: { challenge: 'abc' } });
    expect(await post('slack', body, {})).toMatchObject({ status: 401 });
  });

  it("read forms, and drop Slack's token", async () => {
    const command = 'token=hidden&command=refund&text=a+b%26c&trigger_id=7&tag=x&tag=y';
    const answer = await post('slack', command, { ...FORM, ...(await signed('slack', command)) });
    expect(answer).toMatchObject({ status: 200, text: '' });
    const [event] = await eventsOf(install.api, 'refund', 1);
    expect(event!.payload).toEqual({ command: 'refund', text: 'a b&c', trigger_id: '7', tag: ['x', 'y'] });

    const broken = '{"token":"hidden","type":';
    const letter = await recordOf(post('slack', broken, await signed('slack', broken)));
    expect(keptBytes(letter).toString()).toBe('{"token":"","type":');

    const wrapped = `payload=${encodeURIComponent('{"zen":"简"}')}`;
    const record = await recordOf(post('github', wrapped, { ...FORM, ...(await signed('github', wrapped)) }));
    expect(record.payload).toEqual({ zen: '简' });
  });

  it('make a dead letter, never a shared key, of each that lacks its bizKey', async () => {
    for (const body of ['{"n":1}', '{"n":2}']) {
      const record = await recordOf(post('keyed', body, { ...bearer(SECRET), 'x-kind': 'K', 'x-proxy-auth': SECRET }));
      expect(record).toMatchObject({ status: 'dead', error: { code: 'UNMAPPED' } });
      expect(record.payload!.headers).toEqual({ 'content-type': 'application/json', 'x-kind': 'K' });
      expect(keptBytes(record).toString()).toBe(body);
    }
  });

  it('take both secrets during a rotation, and only the new one after', async () => {
    const statuses = () =>
      Promise.all(['first', 'second'].map(async (one) => (await post('rotating', '', bearer(one))).status));
    expect(await statuses()).toEqual([202, 401]);
    writeProject({ 'secrets/new': 'second', 'secrets/old': 'first' }, install.dir);
    await until('both', async () => (await statuses()).join() === '202,202');
    writeProject({ 'secrets/old': '' }, install.dir);
    await until('the new one alone', async () => (await statuses()).join() === '401,202');
  });

  it('refuse what is unknown or too large', async () => {
    expect(await post('clock', '{}', {})).toMatchObject({ status: 404 });
    const large = await post('keyed', ' '.repeat(2 ** 20 + 1), bearer(SECRET));
    expect(large).toMatchObject({ status: 413, body: { detail: expect.stringContaining('limits.eventBytes') } });
  });
});

describe('triggers', () => {
  it('are disabled alone, and loudly', async () => {
    expect(await post('unset', '{}', {})).toMatchObject({ status: 503, body: { code: 'TRIGGER_DISABLED' } });
    await untilStatus(install.api, 'unset', 'disabled', /HOOK_UNSET/);
    await untilStatus(install.api, 'homeless', 'disabled', /brokers/);
    expect(install.logs).toMatch(/"level":"error".*"triggerId":"unset"/);
    expect((await eventsOf(install.api, 'TICK', 1))[0]).toMatchObject({ status: 'succeeded', source: 'clock' });
  });

  it('follow the file, and those that did not change run on', async () => {
    const { since } = await viewOf(install.api, 'clock');
    editTriggers(install, [...TRIGGERS.filter(({ triggerId }) => triggerId !== 'keyed'), hook('added', 'token')]);
    await untilStatus(install.api, 'added', 'running');
    expect(await recordOf(post('added', '[1]', bearer(SECRET)))).toMatchObject({ payload: { value: [1] } });
    expect(await post('keyed', '{}', bearer(SECRET))).toMatchObject({ status: 404 });
    expect(await viewOf(install.api, 'clock')).toMatchObject({ since });
  });
});

describe('CloudEvents', () => {
  const cloudEvent = (rest = {}) =>
    new CloudEvent<unknown>({ type: 'shop.paid', source: '/shop', data: { n: 1 }, ...rest });
  const send = (event: CloudEvent<unknown>, mode: Mode) =>
    emitterFor(({ headers, body }) => install.api.post('/v1/events', body, headers as Record<string, string>), {
      binding: HTTP,
      mode,
    })(event) as Promise<Response>;

  it('are one event in either mode, known by source and id', async () => {
    const event = cloudEvent({ subject: 'o-1', correlationid: 'c-1', time: '2027-01-31T09:30:00.250Z' });
    const expected = {
      eventType: 'shop.paid',
      source: '/shop',
      bizKey: event.id,
      correlationId: 'c-1',
      occurredAt: Date.parse(event.time!),
      payload: { n: 1, _cloudEvent: { subject: 'o-1' } },
    };
    expect(await recordOf(send(event, Mode.BINARY))).toMatchObject({ ...expected, status: 'succeeded' });
    expect(await recordOf(send(event, Mode.STRUCTURED))).toMatchObject({ ...expected, status: 'duplicate' });
    const elsewhere = event.cloneWith({ source: '/other' });
    expect(await recordOf(send(elsewhere, Mode.BINARY))).toMatchObject({ status: 'succeeded' });
  });

  it.each([Mode.BINARY, Mode.STRUCTURED])('carry text and bytes in %s mode', async (mode) => {
    expect((await recordOf(send(cloudEvent({ data: 'hello' }), mode))).payload).toEqual({ value: 'hello' });
    const bytes = cloudEvent({ data: new Uint8Array([0, 255]), datacontenttype: 'image/png' });
    expect((await recordOf(send(bytes, mode))).payload).toMatchObject({ base64: 'AP8=' });
  });

  it("are held to their key's sources, as plain events are", async () => {
    const created = await install.api.post('/v1/keys', { name: 'shop', scopes: ['publish'], sources: ['/shop'] });
    const key = bearer(created.body.key);
    const statusFrom = async (source: string) => {
      const { headers, body } = HTTP.binary(cloudEvent({ source }));
      return (await install.api.post('/v1/events', body, { ...(headers as object), ...key })).status;
    };
    await until('the key to work', async () => (await statusFrom('/shop')) === 202);
    expect(await statusFrom('/bank')).toBe(403);
    const { body } = await install.api.post('/v1/events/batch', [{ eventType: 'A', source: '/bank' }], key);
    expect(body.items).toMatchObject([{ error: { code: 'FORBIDDEN' } }]);
  });

  it('have their headers decoded once', async () => {
    const record = await recordOf(send(cloudEvent({ id: '%E9%80%80%2541' }), Mode.BINARY));
    expect(record.bizKey).toBe('退%41');
  });

  it.each(['/v1/events', '/v1/events/batch'])('come in batches to %s, where a bad one fails alone', async (path) => {
    const batch = [
      cloudEvent(),
      { ...cloudEvent().toJSON(), specversion: '0.3' },
      { ...cloudEvent().toJSON(), id: '' },
    ];
    const { body } = await install.api.post(path, batch, { 'content-type': 'application/cloudevents-batch+json' });
    expect(body.items.slice(1)).toMatchObject([{ error: { field: 'specversion' } }, { error: { field: 'id' } }]);
    expect(await install.api.ended(body.items[0].eventId)).toMatchObject({ status: 'succeeded', payload: { n: 1 } });
  });
});

it("counts a trigger's events as received", async () => {
  const received = async () =>
    Number(/^reach_events_received_total\S* (\d+)/m.exec(await (await fetch(`${install.api.url}/metrics`)).text())![1]);
  const before = await received();
  await install.api.post('/v1/hooks/github', '{}', await signed('github', '{}'));
  expect(await received()).toBeGreaterThan(before);
});

it("counts strangers' chunked bodies, apart from those of keys", async () => {
  const statuses = [];
  const held = Array.from({ length: 70 }, () => {
    const sending = request(`${install.api.url}/v1/hooks/anything`, {
      method: 'POST',
      agent: false,
      headers: { 'content-type': 'application/json' },
    });
    sending.on('response', ({ statusCode }) => statuses.push(statusCode)).on('error', () => undefined);
    sending.write(Buffer.alloc(1_040_000));
    return sending;
  });
  try {
    await until('a refusal', () => statuses.includes(429));
    const large = { eventType: 'LARGE', source: 'test', payload: { text: 'x'.repeat(100_000) } };
    expect((await install.api.post('/v1/events', large)).status).toBe(202);
  } finally {
    for (const sending of held) sending.destroy();
  }
});
