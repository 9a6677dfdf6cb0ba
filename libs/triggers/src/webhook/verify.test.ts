import { createHmac } from 'node:crypto';
import type { WebhookTrigger } from '#config';
import { checkSecret, refusalOf } from './verify.js';

const body = Buffer.from('{"a":1}');
const NOW_SEC = 1_800_000_000;
const hook = (rest: Partial<WebhookTrigger>): WebhookTrigger => ({
  triggerId: 'hook',
  type: 'webhook',
  provider: 'hmac',
  secretEnv: 'S',
  ...rest,
});
const mac = (text: string, algorithm = 'sha256') => createHmac(algorithm, 'secret').update(text);
const verdict = (rest: Partial<WebhookTrigger>, headers: Record<string, string>) =>
  refusalOf(hook(rest), ['newer', 'secret'], { headers, body }, NOW_SEC * 1000)?.code ?? 'ok';
const hex = mac('{"a":1}').digest('hex');
const timed = (offsetSec: number) => ({
  'x-time': String(NOW_SEC + offsetSec),
  'x-signature': mac(`${NOW_SEC + offsetSec}.{"a":1}`).digest('hex'),
});

describe('verifying a webhook', () => {
  it.each<[Partial<WebhookTrigger>, Record<string, string>, string]>([
    [{}, { 'x-signature': hex }, 'ok'],
    [{}, { 'x-signature': `sha256=${hex.toUpperCase()}` }, 'ok'],
    [{}, { 'x-signature': hex.slice(0, -2) }, 'BAD_SIGNATURE'],
    [{}, { 'x-signature': '' }, 'BAD_SIGNATURE'],
    [{}, {}, 'BAD_SIGNATURE'],
    [
      { header: 'X-Mac', algorithm: 'sha512', encoding: 'base64', prefix: 'v1 ' },
      { 'x-mac': `v1 ${mac('{"a":1}', 'sha512').digest('base64')}` },
      'ok',
    ],
    [{ timestampHeader: 'X-Time' }, timed(-300), 'ok'],
    [{ timestampHeader: 'X-Time' }, timed(-301), 'STALE_TIMESTAMP'],
    [{ timestampHeader: 'X-Time' }, timed(301), 'STALE_TIMESTAMP'],
    [{ timestampHeader: 'X-Time', toleranceSec: 10 }, timed(-11), 'STALE_TIMESTAMP'],
    [{ timestampHeader: 'X-Time' }, { ...timed(-900), 'x-time': String(NOW_SEC) }, 'BAD_SIGNATURE'],
    [{ timestampHeader: 'X-Time' }, { 'x-signature': hex }, 'BAD_SIGNATURE'],
    [{ provider: 'token' }, { authorization: 'Bearer secret' }, 'ok'],
    [{ provider: 'token' }, { authorization: 'Bearer secre' }, 'BAD_SIGNATURE'],
    [{ provider: 'token', header: 'X-Gitlab-Token' }, { 'x-gitlab-token': 'newer' }, 'ok'],
  ])('%j with %j is %s', (rest, headers, expected) => {
    expect(verdict(rest, headers)).toBe(expected);
  });

  it.each(['whsec_', 'whsec_!!!!'])('refuses the secret %s, which would decode to an empty key', (secret) => {
    expect(() => checkSecret(hook({ provider: 'standard' }), secret)).toThrow('whsec_ followed by base64');
  });
});
