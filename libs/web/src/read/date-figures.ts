import { isDeepStrictEqual } from 'node:util';
import { dateOrderOf } from './locale.js';

const COMPACT_DAY = /^((?:19|20)\d\d)(\d\d)(\d\d)$/;
const YEAR_FIRST = /(?<!\d)(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?!\d)/;
const THREE_PARTS = /(?<![\d/.:-])(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(?![\d:])/;
/** `05-01 08:00` is how Chinese sites date this year's items. */
const TWO_PARTS = /(?<![\d/.:-])(\d\d?)(?:\/|(?<=\d\d)-(?=\d\d \d\d?:\d\d))(\d\d?)(?![\d/])/;
/** Beside a date in words, `1/2` is something else. */
const WORDED =
  /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d|\b(ago|today|yesterday)\b|\d{4}|\d月|[今昨前]天/i;

/** A day that is written in figures. */
export interface Figures {
  /** Undefined if it could be two different days, or none. */
  day?: { year?: number; month: number; day: number };
  /** What follows it, which may hold a time. */
  rest: string;
}

function dayIn(order: string, parts: readonly string[]): NonNullable<Figures['day']> | [] {
  const [written, month, day] = [...'ymd'].map((letter) => parts[order.indexOf(letter)]);
  const year = written?.length === 2 ? Number(written) + (Number(written) > 68 ? 1900 : 2000) : Number(written ?? 2000);
  const date = new Date(Date.UTC(year, Number(month) - 1, Number(day)));
  if (year < 1000 || date.getUTCMonth() !== Number(month) - 1 || date.getUTCDate() !== Number(day)) return [];
  return { year: written ? year : undefined, month: Number(month), day: Number(day) };
}

/** The first such day in a text. Where the figures allow several, the locale's order decides, and nothing else does. */
export function figuresIn(given: string, locale: string | undefined): Figures | undefined {
  const text = given.replace(COMPACT_DAY, '$1-$2-$3');
  const match = YEAR_FIRST.exec(text) ?? THREE_PARTS.exec(text) ?? (WORDED.test(text) ? null : TWO_PARTS.exec(text));
  if (!match) return undefined;
  const parts = match.slice(1).filter((part) => /\d/.test(part));
  const rest = text.slice(match.index + match[0].length);
  if (parts[0]!.length === 4) return { day: [dayIn('ymd', parts)].flat()[0], rest };
  const within = (order: string): string => (parts.length === 2 ? order.replace('y', '') : order);
  const daysIn = (...orders: string[]): Figures['day'][] => orders.flatMap((order) => dayIn(within(order), parts));
  const usual = (locale && dateOrderOf(locale)) ?? (parts.length === 2 && match[0].includes('-') ? 'ymd' : undefined);
  const [day, ...others] = [...(usual ? daysIn(usual) : []), ...daysIn('dmy', 'mdy', 'ymd')];
  const isSettled = (usual && daysIn(usual).length > 0) || others.every((other) => isDeepStrictEqual(other, day));
  return { day: isSettled ? day : undefined, rest };
}
