const NUMBER =
  /((?<![\p{L}\p{N}])[-−][$€£¥]?)?(\d(?:[\d.,]|[ '](?=\d{3}(?!\d))){0,40})\s?(万亿|千万|百万|[千万萬亿億]|(?:thousand|million|billion|trillion|bn|[kK]|M|B)\b)?/u;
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

/** The first number in a text such as `¥1,299.00`, `1.299,50 €`, `3.2万` or `1.5M views`. */
export function readNumber(text: string): number | undefined {
  const [, minus, digits, unit = ''] = NUMBER.exec(text.normalize('NFKC')) ?? [];
  if (!digits) return undefined;
  const exponent = EXPONENTS.find(([pattern]) => pattern.test(unit))?.[1] ?? 0;
  return Number(`${minus ? '-' : ''}${decimalOf(digits)}e${exponent}`);
}
