/** After a word such as 型号 (model number) a hyphen joins. After any other Chinese word it is a minus. */
const MINUS = /(?:(?<![\p{L}\p{N}])|(?<=\p{Script=Han})(?<![号號型版码碼图圖表章]|系列))[-−][$€£¥]?/u;
const DIGITS = /(?:(?<![^\s$€£¥+−-])\.)?\d(?:[\d.,]|[ '](?=\d{3}(?!\d))){0,40}/u;
/** 千克 is a kilogram, and 百分点 a percentage point. */
const CHINESE_UNITS = /[十百千]?(?:[万萬][亿億]?|[亿億])|[十百千](?![克米瓦卡焦帕赫伏升分])/u;
const WORD_UNITS = /(?:thousand|million|billion|trillion|bn|[kK]|M|B)\b/u;
const NUMBER = new RegExp(
  `(${MINUS.source})?(${DIGITS.source})\\s?(?:(${CHINESE_UNITS.source})|(${WORD_UNITS.source}))?`,
  'u',
);
/** What goes on from a Chinese unit, as in 1亿2000万. */
const PART = new RegExp(`(零?)(\\d{1,8}(?:,\\d{3})?(?:\\.\\d{1,8})?)(${CHINESE_UNITS.source})?`, 'guy');
const EXPONENTS: [RegExp, number][] = [
  [/^十$/, 1],
  [/^百$/, 2],
  [/^(千|thousand|k)$/i, 3],
  [/^[万萬]$/, 4],
  [/^(million|M)$/, 6],
  [/^[亿億]$/, 8],
  [/^(billion|bn|B)$/, 9],
  [/^trillion$/, 12],
];

interface Part {
  decimal: string;
  exponent: number;
  /** The exponent of the last unit that was applied to it. */
  unit: number;
}

/** Both 1,234.5 and 1.234,5 are in use. A lone comma before three digits groups them; a lone point never does. */
function decimalOf(written: string): string {
  const digits = written.replace(/[ ']/g, '').replace(/[.,]+$/, '');
  const at = Math.max(digits.lastIndexOf('.'), digits.lastIndexOf(','));
  if (at < 0) return digits;
  const [whole, mark, fraction] = [digits.slice(0, at), digits[at]!, digits.slice(at + 1)];
  const groups = whole.includes(mark) || (mark === ',' && fraction.length === 3 && !/^0$|\./.test(whole));
  return whole.replace(/\D/g, '') + (groups ? '' : '.') + fraction;
}

const exponentOf = (unit: string): number => EXPONENTS.find(([pattern]) => pattern.test(unit))?.[1] ?? 0;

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
function readChinese(decimal: string, units: string, rest: string): number {
  let parts = withPart([], decimal, units);
  for (const [, zero, digits, own = ''] of decimal.includes('.') ? [] : rest.matchAll(PART)) {
    const longer = withPart(parts, decimalOf(digits!), own);
    const [before, last] = longer.slice(-2) as [Part, Part];
    if (!own && !zero && digits!.length === 1) last.exponent = parts.at(-1)!.unit - 1;
    if (valueOf(last) >= 10 ** before.exponent) break;
    parts = longer;
    if (!own) break;
  }
  return parts.reduce((sum, part) => sum + valueOf(part), 0);
}

/** The first number in a text such as `¥1,299.00`, `1.299,50 €`, `3.2万` or `1.5M views`. */
export function readNumber(text: string): number | undefined {
  const match = NUMBER.exec(text.normalize('NFKC'));
  if (!match) return undefined;
  const [all, minus, digits, units, word = ''] = match;
  const decimal = decimalOf(digits!);
  const rest = match.input.slice(match.index + all.length);
  return (minus ? -1 : 1) * (units ? readChinese(decimal, units, rest) : Number(`${decimal}e${exponentOf(word)}`));
}
