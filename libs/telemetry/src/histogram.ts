/** The upper bound of each bucket. One more holds whatever took longer. The ledger stores counts by these bounds. */
export const BOUNDS_MS = [1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000];

/** The executions of one agent, or the calls of one tool. */
export class Timings {
  count = 0;
  errors = 0;
  sumMs = 0;
  readonly buckets = new Float64Array(BOUNDS_MS.length + 1);

  add(ms: number, failed: boolean): void {
    let bucket = 0;
    while (bucket < BOUNDS_MS.length && ms > BOUNDS_MS[bucket]!) bucket++;
    this.buckets[bucket]!++;
    this.count++;
    this.sumMs += ms;
    if (failed) this.errors++;
  }
}

/** Interpolates within a bucket, as Prometheus does. Null if nothing was counted. */
export function quantileMs(buckets: readonly number[], quantile: number): number | null {
  let rank = quantile * buckets.reduce((sum, count) => sum + count, 0);
  if (rank === 0) return null;
  for (const [index, upper] of BOUNDS_MS.entries()) {
    const count = buckets[index]!;
    const lower = BOUNDS_MS[index - 1] ?? 0;
    if (rank <= count) return Math.round(10 * (lower + ((upper - lower) * rank) / count)) / 10;
    rank -= count;
  }
  return BOUNDS_MS.at(-1)!;
}
