import type { Limits } from '#config';
import { InvalidEventError, readJson } from '#events';

/** The items of a JSON array or of NDJSON. A line that is not JSON is one bad item, not a bad batch. */
export function itemsOf(text: string, limits: Limits): (() => unknown)[] {
  const tooMany = (): InvalidEventError =>
    new InvalidEventError('TOO_LARGE', `A batch may hold ${limits.batchEvents} events (limits.batchEvents).`);
  if (/^\s*\[/.test(text)) {
    const values = readJson(text, limits) as unknown[];
    if (values.length > limits.batchEvents) throw tooMany();
    return values.map((value) => () => value);
  }
  const items: (() => unknown)[] = [];
  for (const [line] of text.matchAll(/\S[^\n]*/g))
    if (items.push(() => readJson(line, limits)) > limits.batchEvents) throw tooMany();
  if (items.length === 0)
    throw new InvalidEventError('INVALID_JSON', 'The body is empty: send a JSON array, or one event a line.');
  return items;
}
