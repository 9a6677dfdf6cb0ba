import { isJsonObject, valueAt, type JsonObject } from '#json';
import type { Path } from './problem.js';

export interface Entry {
  entry: JsonObject;
  path: Path;
}

/** The objects in the list under `key`, in a value that may not have passed validation. */
export function entriesOf(value: unknown, key: string): Entry[] {
  const list = valueAt(value, [key]);
  if (!Array.isArray(list)) return [];
  return list.flatMap((entry, at) => (isJsonObject(entry) ? [{ entry, path: [key, at] }] : []));
}

/** Each item whose name an earlier one has, with that earlier one. */
export function repeats<T>(items: readonly T[], nameOf: (item: T) => unknown): { name: string; first: T; again: T }[] {
  const seen = new Map<string, T>();
  return items.flatMap((item) => {
    const name = nameOf(item);
    if (typeof name !== 'string') return [];
    const first = seen.get(name);
    if (first) return [{ name, first, again: item }];
    seen.set(name, item);
    return [];
  });
}
