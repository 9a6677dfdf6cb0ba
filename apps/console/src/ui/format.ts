const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const;

export const amount = (value: number): string => COMPACT.format(value);

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export function duration(ms: number): string {
  const [unit, size] = UNITS.find(([, least]) => ms >= least) ?? ['ms', 1];
  const value = Math.max(0, ms) / size;
  return `${Number(value.toFixed(value < 10 ? 1 : 0))} ${unit}`;
}

export const clock = (ms: number): string => new Date(ms).toLocaleTimeString('en-GB');

export const moment = (ms: number): string =>
  `${new Date(ms).toLocaleDateString('en-GB', { day: 'numeric', month: 'short' })} ${clock(ms)}`;

export const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

/** A dash stands for a figure that there is not. */
export const orDash = <T>(value: T | null | undefined, format: (value: T) => string = String): string =>
  value === null || value === undefined ? '–' : format(value);
