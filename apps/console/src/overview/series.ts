import type { Values } from '../api/types.js';

export const sum = (values: Values = []): number => values.reduce<number>((total, value) => total + (value ?? 0), 0);

export const peak = (values: Values = []): number => Math.max(0, ...values.map((value) => value ?? 0));

export const latest = (values: Values = []): number | undefined =>
  values.findLast((value) => value !== null) ?? undefined;

/** Counts per step, scaled. The last step is still under way and would look like a drop, so it is left unknown. */
export const rates = (counts: Values = [], scale = 1): Values =>
  counts.map((count, index) => (count === null || index === counts.length - 1 ? null : count * scale));

/** The top of an axis: a round number whose half is round too. */
export function ceiling(value: number): number {
  if (value <= 0) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/** SVG paths in a box of 100 by 100. An unknown value is a gap, and one between two gaps is a dot. */
export function pathsOf(values: Values, top: number): { line: string; area: string } {
  const stretches: [x: number, y: number][][] = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if ((values[index - 1] ?? null) === null) stretches.push([]);
    stretches.at(-1)!.push([(100 * index) / Math.max(1, values.length - 1), 100 - (100 * value) / top]);
  });
  return {
    line: stretches.map((points) => `M${points.join('L')}h0`).join(''),
    area: stretches.map((points) => `M${points[0]![0]},100L${points.join('L')}V100Z`).join(''),
  };
}
