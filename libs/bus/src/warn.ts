import { log, messageOf } from '#support';

/** A new topic or group refuses the first few requests, which is not worth a word. */
export const FAILURES_TO_WARN = 6;
const QUIET_MS = 30_000;
const warnedAt = new Map<string, number>();

/** For a failure that is being retried. `what` is a fixed sentence, said at most twice a minute. */
export function warnRarely(what: string, cause: unknown, details?: object): void {
  if (Date.now() - (warnedAt.get(what) ?? 0) < QUIET_MS) return;
  warnedAt.set(what, Date.now());
  log.warn({ ...details, cause: messageOf(cause) }, what);
}
