import { LineCounter } from 'yaml';
import { formatPath, type Path, type Place } from '../problem.js';

export type Locate = (offset: number, path?: Path) => Place;

export interface Origin {
  locate: Locate;
  path: Path;
  offset: number;
  /** Where each key or item starts. */
  offsets: Map<string | number, number>;
}

/** Kept beside the values, so that they stay plain data. */
export const origins = new WeakMap<object, Origin>();

export function locator(file: string, text: string): Locate {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  return (offset, path = []) => {
    const { line, col } = lines.linePos(offset);
    return { file, line, column: col, path: formatPath(path) };
  };
}

/** Where `path` inside a loaded object was written or, for a part left out, its nearest parent. */
export function findPlace(value: object, path: Path = []): Place | undefined {
  const origin = origins.get(value);
  if (!origin) return undefined;
  let { offset } = origin;
  let parent = value;
  for (const key of path) {
    const found = origins.get(parent)?.offsets.get(key);
    if (found === undefined) break;
    offset = found;
    parent = (parent as Record<string | number, object>)[key]!;
  }
  return origin.locate(offset, [...origin.path, ...path]);
}
