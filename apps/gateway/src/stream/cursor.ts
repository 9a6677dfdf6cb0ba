import { invalid } from '../http/problem.js';

/** A message's place in its partition of the feed, which every gateway sees alike. */
export interface Position {
  offset: number;
  index: number;
}

/** How far a follower has got. */
export interface Cursor extends Position {
  /** It has every result that the ledger had by this time. */
  lookedAt: number;
}

export const START: Cursor = { offset: 0, index: -1, lookedAt: 0 };
/** The cursor of a followed event's result, after which nothing comes. */
export const END = 'end';

const CURSOR = /^1-([0-9a-z]{1,11})-([0-9a-z]{1,6})-([0-9a-z]{1,9})$/;

export function isAfter(a: Position, b: Position): boolean {
  return (a.offset - b.offset || a.index - b.index) > 0;
}

export function writeCursor({ offset, index, lookedAt }: Cursor): string {
  return ['1', ...[offset, index + 1, lookedAt].map((part) => part.toString(36))].join('-');
}

export function readCursor(text: string | undefined): Cursor {
  if (text === undefined) return START;
  const parts = CURSOR.exec(text)?.slice(1);
  if (!parts) throw invalid('after', 'is not a cursor that a stream gave.');
  const [offset, index, lookedAt] = parts.map((part) => parseInt(part, 36)) as [number, number, number];
  return { offset, index: index - 1, lookedAt };
}
