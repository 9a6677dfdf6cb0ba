import { failed, type Failure } from '../failure.js';
import { jsonOrText, textOrJson } from '../values.js';
import type { HttpResponse } from './exchange.js';

const OTHER_CHARSET = /charset="?(?!utf-?8)([\w-]+)/i;

export function bodyText({ headers, body }: HttpResponse): string {
  const charset = OTHER_CHARSET.exec(String(headers['content-type']))?.[1];
  try {
    if (charset) return new TextDecoder(charset).decode(body.bytes());
  } catch {
    // An unknown label is read as UTF-8.
  }
  const text = body.bytes().toString();
  return text[0] === '\uFEFF' ? text.slice(1) : text;
}

/** Seconds, or an HTTP date. */
export function retryAfterMs(header: unknown, nowMs = Date.now()): number | undefined {
  if (typeof header !== 'string') return undefined;
  if (/^\d{1,9}(\.\d+)?$/.test(header)) return Math.ceil(Number(header) * 1000);
  // The oldest form of date names no zone, and means GMT.
  const at = /^[a-z]{3}/i.test(header) ? Date.parse(header.endsWith('GMT') ? header : `${header} GMT`) : NaN;
  return Number.isNaN(at) ? undefined : Math.max(0, at - nowMs);
}

export const provesNotApplied = (status: number, listed: readonly number[] = []): boolean =>
  (status >= 400 && status < 500 && status !== 408 && status !== 409) || listed.includes(status);

export function statusFailure(status: number, body: string, retryAfter?: unknown, who = 'The service'): Failure {
  // Writing JSON out again undoes escapes that would hide a secret from redaction.
  const excerpt = textOrJson(jsonOrText(body)).trim();
  const retryable = status >= 500 || [408, 409, 425, 429].includes(status);
  return failed(`${who} answered ${status}${excerpt ? `: ${excerpt}` : '.'}`, retryable, {
    code: status === 429 ? 'RATE_LIMITED' : 'TOOL_FAILED',
    status,
    retryAfterMs: retryAfterMs(retryAfter),
  });
}

export const refusal = (response: HttpResponse, who?: string): Failure =>
  statusFailure(response.status, bodyText(response), response.headers['retry-after'], who);
