import { casual as english } from 'chrono-node/en';
import { hans, hant } from 'chrono-node/zh';

export interface Clock {
  nowMs: number;
  /** The IANA zone of times that name none. Default: Asia/Shanghai for a Chinese time or title, else UTC. */
  timezone?: string;
}

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MAX_LENGTH = 200;
const HAN = /\p{Script=Han}/u;
const KANA = /[\p{Script=Hiragana}\p{Script=Katakana}]/u;
const CHINA = 'Asia/Shanghai';
const COMPACT_DAY = /^((?:19|20)\d\d)(\d\d)(\d\d)$/;
/** As Chinese sites date this year's items. */
const MONTH_DAY_TIME = /(?<![\d/.-])(\d\d)-(\d\d)(?= \d\d?:\d\d)/;
const ISO_WITH_ZONE = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/;
const YEAR_FIRST = /(?<!\d)(\d{4})[/.-](\d\d?)[/.-](\d\d?)(?!\d)/;
const CHINESE_AGO =
  /(\d+|[半一两兩二三四五六七八九十]{1,3})\s?[个個]?(秒|分|小时|小時|天|周|週|星期|月|年)[钟鐘]?[以之]?前/;
const UNITS_MS: [units: string, ms: number][] = [
  ['秒', 1000],
  ['分', MINUTE_MS],
  ['小时小時', 60 * MINUTE_MS],
  ['天', DAY_MS],
  ['周週星期', 7 * DAY_MS],
  ['月', 30 * DAY_MS],
  ['年', 365 * DAY_MS],
];

function countOf(text: string): number {
  if (/\d/.test(text)) return Number(text);
  if (text === '半') return 0.5;
  const digit = (character = ''): number =>
    /[两兩]/.test(character) ? 2 : '一二三四五六七八九'.indexOf(character) + 1;
  const [tens, ones] = text.split('十');
  return ones === undefined ? digit(tens) : (tens ? digit(tens) : 1) * 10 + (ones ? digit(ones) : 0);
}

/** chrono misses some of these, and shifts others by the zone's offset. */
function elapsedMs(text: string): number | undefined {
  if (/刚刚|剛剛|刚才|just now/i.test(text)) return 0;
  const [, count, unit] = CHINESE_AGO.exec(text) ?? [];
  return unit ? countOf(count!) * UNITS_MS.find(([units]) => units.includes(unit))![1] : undefined;
}

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

function offsetMinutes(timeZone: string, atMs: number): number {
  const format = offsetFormats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  offsetFormats.set(timeZone, format);
  const [, sign, hours, minutes] = /([+-])(\d\d):(\d\d)/.exec(format.format(atMs)) ?? ['', '+', 0, 0];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

function parsedMs(text: string, { nowMs, timezone }: Clock): number | undefined {
  const isChinese = HAN.test(text);
  const zone = timezone ?? (isChinese ? CHINA : 'UTC');
  const reference = { instant: new Date(nowMs), timezone: offsetMinutes(zone, nowMs) };
  const figures = inFigures(text);
  const attempts = figures
    ? [() => english.parse(figures, reference)]
    : (isChinese ? [hans.casual, hant.casual] : [english]).map((parser) => () => parser.parse(text, reference));
  const start = attempts
    .flatMap((attempt) => attempt())
    .sort((a, b) => b.text.length - a.text.length)
    .find(({ start }) => start.isCertain('day') || start.isCertain('month') || start.isCertain('weekday'))?.start;
  if (!start) return undefined;
  if (start.tags().has('result/relativeDate')) return start.date().getTime();
  const [hour, minute, second] = (['hour', 'minute', 'second'] as const).map((unit) =>
    start.isCertain('hour') ? (start.get(unit) ?? 0) : 0,
  );
  const inYear = (year: number): number => {
    const wallMs = Date.UTC(year, start.get('month')! - 1, start.get('day')!, hour, minute, second);
    const offset = start.isCertain('timezoneOffset') ? start.get('timezoneOffset')! : offsetMinutes(zone, wallMs);
    return wallMs - offset * MINUTE_MS;
  };
  const year = start.get('year')!;
  // A date without a year is the last such date, not the next.
  return inYear(!start.isCertain('year') && inYear(year) > nowMs + DAY_MS ? year - 1 : year);
}

const isoDay = (_: string, year: string, month: string, day: string): string =>
  `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;

/** From a date in figures onwards, as the English parser knows it. */
function inFigures(given: string): string | undefined {
  const text = given.replace(COMPACT_DAY, '$1-$2-$3');
  if (YEAR_FIRST.test(text)) return text.slice(text.search(YEAR_FIRST)).replace(YEAR_FIRST, isoDay);
  const at = text.search(MONTH_DAY_TIME);
  return at < 0 ? undefined : text.slice(at).replace(MONTH_DAY_TIME, '$1/$2');
}

/** A Chinese page's `2026-05-01 08:00` is in China's time, though nothing in the date itself says so. */
export function clockFor(title: string | null | undefined, clock: Clock): Clock {
  return !clock.timezone && title && HAN.test(title) && !KANA.test(title) ? { ...clock, timezone: CHINA } : clock;
}

/** The time that a text names, absolute or relative, in English or Chinese, as ISO 8601 in UTC. */
export function readDate(given: string, clock: Clock): string | undefined {
  const text = given.slice(0, MAX_LENGTH).normalize('NFKC').trim();
  const elapsed = elapsedMs(text);
  let timeMs: number | undefined;
  if (ISO_WITH_ZONE.test(text)) timeMs = Date.parse(text);
  else if (/^\d{10}(\d{3})?$/.test(text)) timeMs = Number(text.padEnd(13, '0'));
  else timeMs = elapsed === undefined ? parsedMs(text, clock) : clock.nowMs - elapsed;
  return new Date(timeMs ?? NaN).toJSON() ?? undefined;
}
