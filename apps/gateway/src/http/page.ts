import { IsOptional, IsString, Matches } from 'class-validator';
import { Whole, type Shape } from '#config';
import { invalid } from './problem.js';

export const DEFAULT_PAGE = 100;

export interface PageQuery {
  limit?: number;
  cursor?: string;
}

/** A query's shape with the paging parameters added. */
export function Paged<T extends object>(base: new () => T): new () => T & PageQuery {
  class WithPaging extends (base as Shape) {
    @IsOptional() @Whole(1, 1000) limit?: number;
    @IsOptional() @IsString() @Matches(/^[\w-]{1,64}$/) cursor?: string;
  }
  return WithPaging as new () => T & PageQuery;
}

export class PagingQuery extends Paged(class {}) {}

export function numberIn(cursor: string | undefined): number | undefined {
  if (cursor === undefined) return undefined;
  if (!/^\d{1,15}$/.test(cursor)) throw invalid('cursor', 'must be the nextCursor of an earlier page.');
  return Number(cursor);
}

export interface Page<T> {
  items: T[];
  nextCursor: string | null;
}

export function wholePage<T>(items: T[]): Page<T> {
  return { items, nextCursor: null };
}

/** `found` was fetched with one row more than the limit, which tells whether another page follows. */
export function pageOf<Row, T>(
  found: Row[],
  limit: number,
  cursorOf: (row: Row) => string,
  view: (row: Row) => T,
): Page<T> {
  const rows = found.slice(0, limit);
  return { items: rows.map(view), nextCursor: found.length > limit ? cursorOf(rows.at(-1)!) : null };
}
