const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export const amount = (value: number): string => COMPACT.format(value);

export const clock = (ms: number): string => new Date(ms).toLocaleTimeString('en-GB');

export function moment(ms: number): string {
  const date = new Date(ms);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  return `${date.toLocaleDateString('en-GB', { day: 'numeric', month: 'short', year })} ${clock(ms)}`;
}

export const percent = (share: number): string => `${Number((100 * share).toFixed(1))}%`;

/** A dash stands for a figure that there is not. */
export const orDash = <T>(value: T | null | undefined, format: (value: T) => string = String): string =>
  value === null || value === undefined ? '–' : format(value);
