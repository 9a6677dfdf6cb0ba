export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void;
  let reject!: (error: unknown) => void;
  const promise = new Promise<T>((...settle) => ([resolve, reject] = settle));
  return { promise, resolve, reject };
}

/** Resolves after `ms`, or at once when the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
}

/** A timer may fire a little early, and must not then be set for the same tick again. */
const EARLY_MS = 10;

/** Until the clock next reaches a multiple of `everyMs`. Loops that poll on it share one waking of an idle process. */
export function untilTick(everyMs: number, nowMs = Date.now()): number {
  return everyMs + EARLY_MS - ((nowMs + EARLY_MS) % everyMs);
}

/** The promise's value, or undefined once `ms` have passed. The work itself goes on. */
export async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await Promise.race([
      promise,
      new Promise<undefined>((resolve) => (timer = setTimeout(resolve, ms, undefined))),
    ]);
  } finally {
    clearTimeout(timer);
  }
}

/** Asks until the answer is not undefined, less and less often, and gives undefined once `limitMs` have passed. */
export async function poll<T>(
  limitMs: number,
  ask: () => Promise<T | undefined> | T | undefined,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const endsAt = performance.now() + limitMs;
  for (let pauseMs = 5; ; pauseMs = Math.min(pauseMs * 1.5, 200)) {
    const answer = await ask();
    const leftMs = endsAt - performance.now();
    if (answer !== undefined || leftMs <= 0 || signal?.aborted) return answer;
    await sleep(Math.min(pauseMs, leftMs), signal);
  }
}
