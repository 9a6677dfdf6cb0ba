const NUMBER =
  /((?:(?<![\p{L}\p{N}])|(?<=\p{Script=Han}))[-−][$€£¥]?)?((?:(?<![^\s$€£¥+−-])\.)?\d(?:[\d.,]|[ '](?=\d{3}(?!\d))){0,40})\s?(万亿|千万|百万|千(?![克米瓦卡焦帕赫伏升])|[万萬亿億]|(?:thousand|million|billion|trillion|bn|[kK]|M|B)\b)?/u;
/** What goes on from a Chinese unit, as in 1亿2000万. */
const PART = /(\d{1,8}(?:\.\d{1,8})?)(千万|百万|[千万萬亿億])?/guy;
const EXPONENTS: [RegExp, number][] = [
  [/^(千|thousand|k)$/i, 3],
  [/^[万萬]$/, 4],
  [/^(百万|million|M)$/, 6],
  [/^千万$/, 7],
  [/^[亿億]$/, 8],
  [/^(billion|bn|B)$/, 9],
  [/^(万亿|trillion)$/, 12],
];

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

/** The sum of the ever smaller parts that a text starts with. A last lone digit takes the next place: 1万5 is 15,000. */
function lesserParts(text: string, exponent: number): number {
  let [sum, above] = [0, exponent];
  for (const [, digits, unit] of text.matchAll(PART)) {
    const own = unit ? exponentOf(unit) : digits!.length === 1 ? above - 1 : 0;
    const part = Number(`${digits}e${own}`);
    if (own >= above || part >= 10 ** above) break;
    sum += part;
    if (!unit) break;
    above = own;
  }
  return sum;
}

/** The first number in a text such as `¥1,299.00`, `1.299,50 €`, `3.2万` or `1.5M views`. */
export function readNumber(text: string): number | undefined {
  const match = NUMBER.exec(text.normalize('NFKC'));
  if (!match) return undefined;
  const [all, minus, digits, unit = ''] = match;
  const [decimal, exponent] = [decimalOf(digits!), exponentOf(unit)];
  const goesOn = /\p{Script=Han}/u.test(unit) && !decimal.includes('.');
  const rest = goesOn ? lesserParts(match.input.slice(match.index + all.length), exponent) : 0;
  return (minus ? -1 : 1) * (Number(`${decimal}e${exponent}`) + rest);
}
