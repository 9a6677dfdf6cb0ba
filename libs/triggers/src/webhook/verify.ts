import { hash, timingSafeEqual } from 'node:crypto';
import type { WebhookTrigger } from '#config';
import { providerOf, type Headers } from './providers.js';

export interface WebhookRequest {
  headers: Headers;
  body: Buffer;
}

export interface Refusal {
  code: 'BAD_SIGNATURE' | 'STALE_TIMESTAMP';
  message: string;
}

const DEFAULT_TOLERANCE_SEC = 300;

/** Digests have one length, so the comparison does not give away a token's length either. */
const sha256 = (text: string): Buffer => hash('sha256', text, 'buffer');
const bad = (message: string): Refusal => ({ code: 'BAD_SIGNATURE', message });

/** Throws a SetupError if the provider could not sign with this secret. */
export function checkSecret(trigger: WebhookTrigger, secret: string): void {
  providerOf(trigger).sign(secret, Buffer.alloc(0), '0', {});
}

/** Why the request is not from a holder of one of the secrets, if it is not. */
export function refusalOf(
  trigger: WebhookTrigger,
  secrets: readonly string[],
  { headers, body }: WebhookRequest,
  nowMs: number,
): Refusal | undefined {
  const provider = providerOf(trigger);
  const header = headers[provider.header];
  if (typeof header !== 'string') return bad(`The ${provider.header} header is missing.`);
  const timestamp = provider.timestamp?.(headers);
  if (provider.timestamp && !/^\d{1,12}$/.test(timestamp ?? ''))
    return bad('The signed timestamp is missing, or is not in epoch seconds.');

  const offered = provider.offered(header).map(sha256);
  const right = secrets.map((secret) => sha256(provider.sign(secret, body, timestamp, headers)));
  if (!right.some((one) => offered.some((other) => timingSafeEqual(one, other))))
    return bad(`The ${provider.header} header does not match the secret.`);

  const { toleranceSec = DEFAULT_TOLERANCE_SEC } = trigger;
  if (timestamp === undefined || Math.abs(nowMs / 1000 - Number(timestamp)) <= toleranceSec) return undefined;
  return { code: 'STALE_TIMESTAMP', message: `The signed timestamp is over ${toleranceSec} s from this clock.` };
}
