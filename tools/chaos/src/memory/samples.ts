/** What one thread reported. `rss` is its whole process's. */
export interface Sample {
  pid: number;
  thread: number;
  at: number;
  heap: number;
  external: number;
  rss: number;
}

export const MB = 1e6;

/** One process's samples, each of its main thread's with the latest of every other thread added. */
export function totalsOf(samples: readonly Sample[], pid: number): (Sample & { threads: number })[] {
  const latest = new Map<number, Sample>();
  const sum = (field: 'heap' | 'external'): number => [...latest.values()].reduce((all, one) => all + one[field], 0);
  return samples.flatMap((sample) => {
    if (sample.pid !== pid) return [];
    latest.set(sample.thread, sample);
    return sample.thread === 0 ? { ...sample, heap: sum('heap'), external: sum('external'), threads: latest.size } : [];
  });
}

/** The nearest-rank quantile. */
export function quantile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;
}

/** The median of the slopes between all pairs of points (Theil-Sen), which a sample taken in a burst does not move. */
export function slopePerHour(points: readonly { at: number; value: number }[]): number {
  const slopes = points.flatMap((from, index) =>
    points.slice(index + 1).map((to) => ((to.value - from.value) / (to.at - from.at)) * 3_600_000),
  );
  return quantile(slopes, 0.5);
}
