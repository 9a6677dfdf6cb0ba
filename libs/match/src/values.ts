import { RawJson } from '#json';

/** sign × 0.digits × 10^exponent, with no zero at either end of `digits`. */
interface Decimal {
  sign: number;
  digits: string;
  exponent: number;
}

const NUMBER = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i;

/** A double counts as its shortest text, which is what its sender wrote: 0.1 is one tenth. */
function decimalOf(value: unknown): Decimal | undefined {
  if (value === Infinity || value === -Infinity) return { sign: Math.sign(value), digits: '1', exponent: Infinity };
  if (typeof value !== 'number' && typeof value !== 'bigint' && !(value instanceof RawJson)) return undefined;
  const parts = NUMBER.exec(String(value));
  if (!parts) return undefined;
  const [, minus, whole = '', fraction = '', power = '0'] = parts;
  const all = whole + fraction;
  const start = all.search(/[1-9]/);
  if (start < 0) return { sign: 0, digits: '', exponent: 0 };
  let end = all.length;
  while (all[end - 1] === '0') end--;
  return { sign: minus ? -1 : 1, digits: all.slice(start, end), exponent: whole.length - start + Number(power) };
}

const order = <T extends string | number>(a: T, b: T): number => (a < b ? -1 : a > b ? 1 : a === b ? 0 : NaN);

export const isNumeric = (value: unknown): boolean => decimalOf(value) !== undefined;

/** Orders two numbers exactly, or two strings. Any other pair gives NaN, which fails every comparison. */
export function compare(a: unknown, b: unknown): number {
  if (typeof a === 'number' && typeof b === 'number') return order(a, b);
  if (typeof a === 'string' && typeof b === 'string') return order(a, b);
  const left = decimalOf(a);
  const right = decimalOf(b);
  if (!left || !right) return NaN;
  if (left.sign !== right.sign) return order(left.sign, right.sign);
  return left.sign * (order(left.exponent, right.exponent) || order(left.digits, right.digits));
}

/** A Map key that equal values share, however a number is held. A leading NUL keeps long numbers apart from text. */
export function equalityKey(value: unknown): unknown {
  if (typeof value === 'string') return value.charCodeAt(0) === 0 ? `\0${value}` : value;
  if (typeof value !== 'bigint' && !(value instanceof RawJson)) return value;
  const exact = decimalOf(value);
  if (!exact) return value;
  const nearest = Number(String(value));
  return compare(nearest, value) === 0 ? nearest : `\0${exact.sign}.${exact.digits}e${exact.exponent}`;
}
