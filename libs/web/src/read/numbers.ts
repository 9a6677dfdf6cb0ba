import { groupMarksOf } from './locale.js';
import { withFigures, withFirstNumeral } from './numerals.js';

/** A hyphen that follows a letter or a figure joins them. What follows a Chinese word is left to `signOf`. */
const MINUS = /(?:(?<![\p{L}\p{N}])[-–]|(?<=\p{Script=Han})[-–]|−|(?<![胜勝欺])[负負]|零下)[$€£¥]?/u;
const LABEL = /(?:[号號型版码碼图圖表章]|系列)$/;
const SIGNED = /(?:[温溫率幅额額值差为為至到约約达達]|利[润潤]|收益|增[长長]|[涨漲]跌|盈[亏虧]|海拔|最[低高])$/;
const QUANTITY = /^\s?(?:[%°度元]|个?百分点)/;
const DIGITS = /(?:(?<![^\s$€£¥+−-])\.)?\d(?:[\d.,]|[ '](?=\d{3}(?!\d))){0,40}/u;
/** 千克 is a kilogram, and 百分点 a percentage point. */
const CHINESE_UNITS = /[十百千]?(?:[万萬][亿億]?|[亿億])|十|百(?!分[点點比])|千(?![克米瓦卡焦帕赫伏升])/u;
const WORD_UNITS = /(?:[Tt]housand|[Mm]illion|[Bb]illion|[Tt]rillion|bn|[kK]|M|B)\b|(?<=\d)[eE][+-]?\d{1,3}\b/u;
const NUMBER = new RegExp(
  `(${MINUS.source})?(${DIGITS.source})\\s?(?:(${CHINESE_UNITS.source})|(${WORD_UNITS.source}))?`,
  'u',
);
/** What goes on from a Chinese unit, as in 1亿2000万. */
const PART = new RegExp(`(零?)(\\d{1,8}(?:,\\d{3})?(?:\\.\\d{1,8})?)(${CHINESE_UNITS.source})?`, 'guy');
/** The tenths and hundredths of 3元5角2分, 3元零2分 and 9块9. */
const CHANGE = /^[元圆圓块塊](?:(\d)(?:[角毛]|(?<=[块塊]\d)(?![\p{L}\d.])))?(?:0?(\d)分(?![钟鐘]))?/u;
const EXPONENTS: [RegExp, number][] = [
  [/^十$/, 1],
  [/^百$/, 2],
  [/^(千|thousand|k)$/i, 3],
  [/^[万萬]$/, 4],
  [/^(million|M)$/i, 6],
  [/^[亿億]$/, 8],
  [/^(billion|bn|B)$/i, 9],
  [/^trillion$/i, 12],
];

interface Part {
  decimal: string;
  exponent: number;
  /** The exponent of the last unit that was applied to it. */
  unit: number;
}

/** Both 1,234.5 and 1.234,5 are in use. A lone mark before three digits groups them if it is one of `groupMarks`. */
function decimalOf(written: string, groupMarks = ','): string {
  const digits = written.replace(/[ ']/g, '').replace(/[.,]+$/, '');
  const at = Math.max(digits.lastIndexOf('.'), digits.lastIndexOf(','));
  if (at < 0) return digits;
  const [whole, mark, fraction] = [digits.slice(0, at), digits[at]!, digits.slice(at + 1)];
  const groups =
    whole.includes(mark) || (groupMarks.includes(mark) && fraction.length === 3 && !/^0?$|[.,]/.test(whole));
  return whole.replace(/\D/g, '') + (groups ? '' : '.') + fraction;
}

const exponentOf = (unit: string): number =>
  EXPONENTS.find(([pattern]) => pattern.test(unit))?.[1] ?? Number(unit.slice(1));

const valueOf = ({ decimal, exponent }: Part): number => Number(`${decimal}e${exponent}`);

/** 万 and 亿 also multiply the lesser parts before their own: 2千5百万 is 2,500 times 万. */
function withPart(parts: readonly Part[], decimal: string, units: string): Part[] {
  return [...units].map(exponentOf).reduce(
    (all, unit) =>
      all.map((part, at) => {
        const applies = at === parts.length || (unit >= 4 && part.unit < unit);
        return applies ? { ...part, exponent: part.exponent + unit, unit } : part;
      }),
    [...parts, { decimal, exponent: 0, unit: 0 }],
  );
}

/** Adds the ever smaller parts that `rest` starts with. A last lone digit takes the next place: 1万5 is 15,000. */
function readChinese(decimal: string, units: string, rest: string): { value: number; length: number } {
  let parts = withPart([], decimal, units);
  let length = 0;
  for (const [all, zero, digits, own = ''] of decimal.includes('.') ? [] : rest.matchAll(PART)) {
    const longer = withPart(parts, decimalOf(digits!), own);
    const [before, last] = longer.slice(-2) as [Part, Part];
    if (!own && !zero && digits!.length === 1) last.exponent = parts.at(-1)!.unit - 1;
    if (valueOf(last) >= 10 ** before.exponent) break;
    parts = longer;
    length += all.length;
    if (!own) break;
  }
  return { value: parts.reduce((sum, part) => sum + valueOf(part), 0), length };
}

/** A hyphen after a Chinese word is a minus in 气温-7 and joins in 型号-7. Undefined if nothing shows which it does. */
function signOf(minus: string | undefined, before: string, isQuantity: boolean): number | undefined {
  if (!minus) return 1;
  if (!/^[-–]$/.test(minus) || !/\p{Script=Han}$/u.test(before)) return -1;
  if (LABEL.test(before)) return 1;
  return isQuantity || SIGNED.test(before) ? -1 : undefined;
}

/** The first number in a text such as `¥1,299.00`, `1.299,50 €`, `3.2万`, `两万五` or `1.5M views`. */
export function readNumber(given: string, locale?: string): number | undefined {
  const text = withFirstNumeral(given.normalize('NFKC'));
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [all, minus, digits, units, word = ''] = match;
  const decimal = decimalOf(digits!, locale && groupMarksOf(locale));
  const rest = text.slice(match.index + all.length);
  const { value, length } = units
    ? readChinese(decimal, units, rest)
    : { value: Number(`${decimal}e${exponentOf(word)}`), length: 0 };
  const after = rest.slice(length, length + 8);
  const [, tenths = 0, hundredths = 0] = CHANGE.exec(withFigures(after)) ?? [];
  const change = Number(`0.${tenths}${hundredths}`);
  const sum = change > 0 || length > 0 ? Number((value + change).toPrecision(15)) : value;
  const before = text.slice(Math.max(0, match.index - 2), match.index);
  const sign = signOf(minus, before, QUANTITY.test(after) || /[万萬亿億]/.test(units ?? ''));
  return sign && Number.isFinite(sum) ? sign * sum : undefined;
}
