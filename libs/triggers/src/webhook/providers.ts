import { createHmac, type BinaryLike } from 'node:crypto';
import type { WebhookTrigger } from '#config';
import { valueAt, type JsonObject } from '#json';
import { SetupError } from '#support';

export type Headers = Record<string, string | undefined>;

/** How one kind of sender proves itself and names its deliveries. */
export interface Provider {
  /** Holds the signature or the token. */
  header: string;
  /** The signatures in that header, of which one must be right. */
  offered(header: string): string[];
  /** The signed time in epoch seconds, if the scheme has one. */
  timestamp?(headers: Headers): string | undefined;
  /** The right signature. Throws a SetupError for a secret of the wrong form. */
  sign(secret: string, body: Buffer, timestamp: string | undefined, headers: Headers): string;
  eventType?(payload: JsonObject, headers: Headers): unknown;
  /** It must be covered by the signature, or a replay could pass for a new delivery. */
  deliveryId?(payload: JsonObject, headers: Headers): unknown;
}

function hmac(key: BinaryLike, lead: string, body: Buffer, encoding: 'hex' | 'base64', algorithm = 'sha256'): string {
  return createHmac(algorithm, key).update(lead).update(body).digest(encoding);
}

const after = (prefix: string, items: string[]): string[] =>
  items.filter((item) => item.startsWith(prefix)).map((item) => item.slice(prefix.length));

function standardKey(secret: string): Buffer {
  const [, base64] = /^(?:whsec_)?([A-Za-z0-9+/]{4,}={0,2})$/.exec(secret) ?? [];
  if (!base64) throw new SetupError('A Standard Webhooks secret is whsec_ followed by base64.');
  return Buffer.from(base64, 'base64');
}

const PROVIDERS: Record<WebhookTrigger['provider'], (trigger: WebhookTrigger) => Provider> = {
  standard: () => ({
    header: 'webhook-signature',
    offered: (header) => after('v1,', header.split(' ')),
    timestamp: (headers) => headers['webhook-timestamp'],
    sign: (secret, body, time, headers) =>
      hmac(standardKey(secret), `${headers['webhook-id']}.${time}.`, body, 'base64'),
    eventType: (payload) => payload.type,
    deliveryId: (_payload, headers) => headers['webhook-id'],
  }),
  // X-GitHub-Delivery is not signed, so a delivery is known by its body.
  github: () => ({
    header: 'x-hub-signature-256',
    offered: (header) => after('sha256=', [header]),
    sign: (secret, body) => hmac(secret, '', body, 'hex'),
    eventType: (_payload, headers) => headers['x-github-event'],
  }),
  stripe: () => ({
    header: 'stripe-signature',
    offered: (header) => after('v1=', header.split(',')),
    timestamp: (headers) => after('t=', headers['stripe-signature']!.split(','))[0],
    sign: (secret, body, time) => hmac(secret, `${time}.`, body, 'hex'),
    eventType: (payload) => payload.type,
    deliveryId: (payload) => payload.id,
  }),
  slack: () => ({
    header: 'x-slack-signature',
    offered: (header) => after('v0=', [header]),
    timestamp: (headers) => headers['x-slack-request-timestamp'],
    sign: (secret, body, time) => hmac(secret, `v0:${time}:`, body, 'hex'),
    eventType: (payload) => valueAt(payload, ['event', 'type']) ?? payload.type ?? payload.command,
    deliveryId: (payload) => payload.event_id ?? payload.trigger_id,
  }),
  hmac: ({ header = 'x-signature', algorithm = 'sha256', encoding = 'hex', prefix, timestampHeader }) => ({
    header: header.toLowerCase(),
    offered(text) {
      const [signature = text] = after(prefix ?? `${algorithm}=`, [text]);
      return [encoding === 'hex' ? signature.toLowerCase() : signature];
    },
    timestamp: timestampHeader ? (headers) => headers[timestampHeader.toLowerCase()] : undefined,
    sign: (secret, body, time) => hmac(secret, timestampHeader ? `${time}.` : '', body, encoding, algorithm),
  }),
  token: ({ header = 'authorization', prefix }) => ({
    header: header.toLowerCase(),
    offered: (text) => (prefix ? after(prefix, [text]) : [text, text.replace(/^bearer +/i, '')]),
    sign: (secret) => secret,
    // Nothing is signed here, and whoever could replay a request has the token.
    deliveryId: (_payload, headers) => headers['idempotency-key']?.replace(/^"(.*)"$/, '$1'),
  }),
};

export const providerOf = (trigger: WebhookTrigger): Provider => PROVIDERS[trigger.provider](trigger);

/** The headers that neither a template nor a record may see. */
export function credentialHeaders(trigger: WebhookTrigger): string[] {
  return [providerOf(trigger).header, 'authorization', 'proxy-authorization', 'cookie', 'x-hub-signature'];
}
