/** By nearest rank. NaN where there are no values. */
export function percentile(values: readonly number[], percent: number): number {
  return Float64Array.from(values).sort()[Math.max(0, Math.ceil((values.length * percent) / 100) - 1)] ?? NaN;
}

/** The middle item by `valueOf`, so that its other figures belong to the same run. Of two, the lower. */
export function medianBy<T>(items: readonly T[], valueOf: (item: T) => number): T {
  return items.toSorted((a, b) => valueOf(a) - valueOf(b))[(items.length - 1) >> 1]!;
}

export type ByProcess = Record<string, number>;

export function total(figures: ByProcess): number {
  return Object.values(figures).reduce((sum, value) => sum + value, 0);
}

export function mapValues<T, U>(record: Record<string, T>, change: (value: T, name: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

/** Three significant digits, or a whole number. */
export function rounded(value: number): number {
  return value >= 100 ? Math.round(value) : Number(value.toPrecision(3));
}

/** The system's monotonic clock, which all processes share. */
export function nowUs(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e6 + Math.floor(nanoseconds / 1000);
}
