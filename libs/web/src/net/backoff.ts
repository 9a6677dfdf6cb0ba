import type { NetOptions } from './options.js';

export const FAILURES_BEFORE_PAUSE = 3;
const MAX_RETRY_AFTER_MS = 86_400_000;

/** The site as a whole is struggling, where another status is about one page. */
export const isOverloaded = (status: number): boolean => [429, 502, 503, 504].includes(status);

/** From a `Retry-After` header, in seconds or as a date. */
export function retryAfterMs(header: string | undefined, nowMs: number): number {
  const ms = /^\d+$/.test(header ?? '') ? Number(header) * 1000 : Date.parse(header ?? '') - nowMs;
  return Math.min(MAX_RETRY_AFTER_MS, Math.max(0, ms || 0));
}

/** How long a site is left alone after so many failures in a row. */
export function restAfter(
  failures: number,
  askedMs: number,
  { backoffMs, pauseMs }: Pick<NetOptions, 'backoffMs' | 'pauseMs'>,
): number {
  return Math.max(askedMs, failures >= FAILURES_BEFORE_PAUSE ? pauseMs : backoffMs * 2 ** (failures - 1));
}
