import { fastestPeer, floorsOf } from './floors.js';
import { rounded, type ByProcess } from './stats.js';
import type { Result } from './trial.js';

type Cell = string | number | null | undefined;

function textOf(cell: Cell): string {
  if (typeof cell === 'string') return cell;
  return Number.isFinite(cell) ? rounded(cell!).toLocaleString('en', { maximumFractionDigits: 4 }) : '-';
}

/** Markdown that also reads well in a terminal. */
export function table(heads: string[], rows: Cell[][]): string {
  const lines = [heads, ...rows.map((row) => row.map(textOf))];
  const widths = heads.map((_, column) => Math.max(...lines.map((line) => line[column]!.length)));
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  return lines.map((line) => `| ${line.map((text, column) => text.padEnd(widths[column]!)).join(' | ')} |`).join('\n');
}

export function split(figures: ByProcess): string {
  return Object.entries(figures)
    .map(([name, value]) => `${name} ${textOf(value)}`)
    .join(', ');
}

export function jsonLine(result: object): string {
  return JSON.stringify(result, (_name, value: unknown) => (typeof value === 'number' ? rounded(value) : value));
}

export function resultsTable(results: readonly Result[]): string {
  return table(
    [
      'Workload',
      'System',
      'Events/s',
      '× fastest peer',
      'p50 ms',
      'p99 ms',
      'PSS MB',
      'CPU µs',
      'By process',
      'Harness µs',
    ],
    results.map((result) => [
      result.workload,
      result.system,
      result.eventsPerSec,
      result.eventsPerSec / (fastestPeer(results, result.workload)?.eventsPerSec ?? NaN),
      result.p50Ms,
      result.p99Ms,
      result.pssMb,
      result.cpuUsPerEvent,
      split(result.cpuUsByProcess),
      result.harnessUsPerEvent,
    ]),
  );
}

export function floorsTable(results: readonly Result[]): string {
  return table(
    ['Floor', 'Measured', 'Limit', 'Verdict'],
    floorsOf(results).map(({ name, value, bound, limit, met }) => [
      name,
      value,
      `${bound} ${textOf(limit)}`,
      met ? 'met' : 'MISSED',
    ]),
  );
}
