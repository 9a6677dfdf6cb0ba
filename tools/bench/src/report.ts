import { messageOf } from '#support';
import { fastestPeer, floorsOf } from './floors.js';
import { rounded, type ByProcess } from './stats.js';
import type { Result } from './trial.js';
import type { WideResult } from './wide/run.js';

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

/** The rest still runs. */
export function fail(what: string, error: unknown): void {
  console.error(`FAILED ${what}: ${messageOf(error)}`);
  process.exitCode = 1;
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

/** Above this, a rise in the cost of an item is more than noise. */
const SUPERLINEAR = 2;

function growth(factor = NaN): string {
  return Number.isFinite(factor) ? `${textOf(factor)}×${factor > SUPERLINEAR ? ' GROWS' : ''}` : '';
}

export function wideTable(results: readonly WideResult[]): string {
  return table(
    [
      'Case',
      'System',
      'Size',
      'Items/s',
      'µs each',
      'p99 ms',
      'CPU µs each',
      'Time growth',
      'CPU growth',
      'PSS MB',
      'By process',
    ],
    results.map((result) => [
      result.case,
      result.system,
      `${textOf(result.size)} ${result.unit}`,
      result.itemsPerSec,
      1e6 / result.itemsPerSec,
      result.p99Ms,
      result.cpuUsPerItem || undefined,
      growth(result.timeGrowth),
      growth(result.cpuGrowth),
      result.pssMb || undefined,
      split(result.cpuUsByProcess),
    ]),
  );
}
