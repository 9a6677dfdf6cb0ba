import type { RouteConfig } from '#config';

export type Level = 'L0' | 'L1' | 'L2';
export type RetryTerms = Pick<RouteConfig, 'level' | 'retry'>;

const LEVELS = {
  L0: { maxAttempts: 6, backoffBaseMs: 300, exhausted: 'manual' },
  L1: { maxAttempts: 4, backoffBaseMs: 200, exhausted: 'dead' },
  L2: { maxAttempts: 2, backoffBaseMs: 0, exhausted: 'dropped' },
} as const;
const MAX_BACKOFF_MS = 3_600_000;
/** A delay is drawn from its nominal value to this much above, so that failures in step do not retry in step. */
export const JITTER = 0.25;

export function maxAttemptsOf({ level = 'L1', retry }: RetryTerms): number {
  return retry?.maxAttempts ?? LEVELS[level].maxAttempts;
}

/** Where a run goes when it will not be tried again. */
export function exhaustedState({ level = 'L1' }: RetryTerms): 'manual' | 'dead' | 'dropped' {
  return LEVELS[level].exhausted;
}

/** The pause after the given attempt, counted from 1; `random` is in [0, 1). */
export function backoffMs({ level = 'L1', retry }: RetryTerms, attempt: number, random: number): number {
  const baseMs = retry?.backoffBaseMs ?? LEVELS[level].backoffBaseMs;
  const doubled = Math.min(baseMs * 2 ** Math.min(attempt - 1, 40), Math.max(baseMs, MAX_BACKOFF_MS));
  return Math.round((retry?.strategy === 'fixed' ? baseMs : doubled) * (1 + JITTER * random));
}
