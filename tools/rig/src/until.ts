import { poll } from '#support';

/** The first truthy answer. Throws, naming `what`, if there is none in time. */
export async function until<T>(
  what: string | (() => string),
  ask: () => T | Promise<T>,
  limitMs = 40_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const answer = await poll(limitMs, async () => (await ask()) || undefined);
  if (!answer) throw new Error(`Gave up after ${limitMs} ms waiting for ${typeof what === 'string' ? what : what()}`);
  return answer as NonNullable<Exclude<T, false>>;
}
