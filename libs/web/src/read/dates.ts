import { casual as english } from 'chrono-node/en';
import { hans, hant } from 'chrono-node/zh';
import { figuresIn } from './date-figures.js';
import { readNumber } from './numbers.js';

export interface Clock {
  nowMs: number;
  /** The IANA zone of times that name none. Default: Asia/Shanghai for a Chinese time or title, else UTC. */
  timezone?: string;
  /** A known language tag, which says how figures such as `01/02/2026` are meant. */
  locale?: string;
}

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MAX_LENGTH = 200;
const HAN = /\p{Script=Han}/u;
const KANA = /[\p{Script=Hiragana}\p{Script=Katakana}]/u;
const CHINA = 'Asia/Shanghai';
const ISO_WITH_ZONE = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/;
const YEAR = /(?<!\d)(19|20)\d\d(?!\d)/;
const CHINESE_TIME = /^\s?(?:[上中下]午|[早晚]上|凌晨|\d\d?[点點时時])/;
const SPAN =
  /(\d+|半|[一两兩二三四五六七八九十]{1,3})\s?[个個]?(半)?(秒|分|小时|小時|天|周|週|星期|月|年)[钟鐘]?(半)?\s?/g;
const CHINESE_AGO = new RegExp(`(?:${SPAN.source}){1,4}[以之]?前`);
const UNITS_MS: [units: string, ms: number][] = [
  ['秒', 1000],
  ['分', MINUTE_MS],
  ['小时小時', 60 * MINUTE_MS],
  ['天', DAY_MS],
  ['周週星期', 7 * DAY_MS],
  ['月', 30 * DAY_MS],
  ['年', 365 * DAY_MS],
];

/** chrono misses some of these, and shifts others by the zone's offset. */
function elapsedMs(text: string): number | undefined {
  if (/刚刚|剛剛|刚才|just now/i.test(text)) return 0;
  const spans = [...(CHINESE_AGO.exec(text)?.[0] ?? '').matchAll(SPAN)].map(([, count, half, unit, halfAfter]) => {
    const times = (count === '半' ? 0.5 : (readNumber(count!) ?? NaN)) + (half || halfAfter ? 0.5 : 0);
    return times * UNITS_MS.find(([units]) => units.includes(unit!))![1];
  });
  return spans.length > 0 ? spans.reduce((sum, ms) => sum + ms) : undefined;
}

const offsetFormats = new Map<string, Intl.DateTimeFormat>();

function offsetMinutes(timeZone: string, atMs: number): number {
  const format = offsetFormats.get(timeZone) ?? new Intl.DateTimeFormat('en', { timeZone, timeZoneName: 'longOffset' });
  offsetFormats.set(timeZone, format);
  const [, sign, hours, minutes] = /([+-])(\d\d):(\d\d)/.exec(format.format(atMs)) ?? ['', '+', 0, 0];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

/** A day in figures and what follows it, spelled so that a parser can take it in one way only. */
function spelledOut(text: string, locale: string | undefined): { text: string; isChinese: boolean } | undefined {
  const figures = figuresIn(text, locale);
  if (!figures) return { text, isChinese: HAN.test(text) };
  if (!figures.day) return undefined;
  const { year, month, day } = figures.day;
  const { rest } = figures;
  if (CHINESE_TIME.test(rest)) return { text: `${year ? `${year}年` : ''}${month}月${day}日${rest}`, isChinese: true };
  const parts = [month, day].map((part) => String(part).padStart(2, '0'));
  return { text: (year ? [year, ...parts].join('-') : parts.join('/')) + rest, isChinese: false };
}

function parsedMs(given: string, { nowMs, timezone, locale }: Clock): number | undefined {
  const spelled = spelledOut(given, locale);
  if (!spelled) return undefined;
  const { text, isChinese } = spelled;
  const zone = timezone ?? (HAN.test(given) ? CHINA : 'UTC');
  const reference = { instant: new Date(nowMs), timezone: offsetMinutes(zone, nowMs) };
  // CST is China's time as well as Chicago's.
  const options = { timezones: reference.timezone === 480 ? { CST: 480 } : undefined };
  // A weekday is all that is understood of `Mon 3 mars 2026`, and not the day that is meant.
  const enough = ['day', 'month', ...(YEAR.test(text) ? [] : ['weekday' as const])] as const;
  const start = (isChinese ? [hans.casual, hant.casual] : [english])
    .flatMap((parser) => parser.parse(text, reference, options))
    .sort((a, b) => b.text.length - a.text.length)
    .find(({ start }) => enough.some((unit) => start.isCertain(unit)))?.start;
  if (!start) return undefined;
  if (start.tags().has('result/relativeDate')) return start.date().getTime();
  const [hour, minute, second] = (['hour', 'minute', 'second'] as const).map((unit) =>
    start.isCertain('hour') ? (start.get(unit) ?? 0) : 0,
  );
  const day = start.isCertain('day') || start.isCertain('weekday') ? start.get('day')! : 1;
  const inYear = (year: number): number => {
    const wallMs = Date.UTC(year, start.get('month')! - 1, day, hour, minute, second);
    const offset = start.isCertain('timezoneOffset') ? start.get('timezoneOffset')! : offsetMinutes(zone, wallMs);
    return wallMs - offset * MINUTE_MS;
  };
  const year = start.get('year')!;
  // A date without a year is the last such date, not the next.
  return inYear(!start.isCertain('year') && inYear(year) > nowMs + DAY_MS ? year - 1 : year);
}

/** A Chinese page's `2026-05-01 08:00` is in China's time, though nothing in the date itself says so. */
export function clockFor(title: string | null | undefined, clock: Clock, locale = clock.locale): Clock {
  const isChinese = title && HAN.test(title) && !KANA.test(title);
  if (!isChinese && !locale?.startsWith('zh')) return { ...clock, locale };
  // Many Chinese pages keep the `lang="en"` of their template.
  return { ...clock, timezone: clock.timezone ?? CHINA, locale: /^(en(-US)?)?$/.test(locale ?? '') ? 'zh' : locale };
}

/** The time that a text names, absolute or relative, in English or Chinese, as ISO 8601 in UTC. */
export function readDate(given: string, clock: Clock): string | undefined {
  const text = given.slice(0, MAX_LENGTH).normalize('NFKC').trim();
  const elapsed = YEAR.test(text) && /\d[年/.-]\s?\d/.test(text) ? undefined : elapsedMs(text);
  let timeMs: number | undefined;
  if (ISO_WITH_ZONE.test(text)) timeMs = figuresIn(text, undefined)?.day && Date.parse(text);
  else if (/^\d{10}(\d{3})?$/.test(text)) timeMs = Number(text.padEnd(13, '0'));
  else timeMs = elapsed === undefined ? parsedMs(text, clock) : clock.nowMs - elapsed;
  return new Date(timeMs ?? NaN).toJSON() ?? undefined;
}
