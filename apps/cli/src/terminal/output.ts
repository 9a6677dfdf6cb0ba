import { once } from 'node:events';
import { stringifyJson } from '#json';
import type { Page } from '../api/client.js';
import { eraseProgress } from './progress.js';
import { table, type Columns } from './table.js';
import { plain, plainLines } from './text.js';

/** Each string is one line, and no control character in it reaches the terminal. */
export function print(lines: string | readonly string[]): void {
  eraseProgress();
  process.stdout.write([lines].flat().reduce((text, line) => `${text}${plain(line)}\n`, ''));
}

/** A line on standard error, which leaves standard output to the result. */
export function note(line: string): void {
  eraseProgress();
  process.stderr.write(`${plain(line)}\n`);
}

/** `indent` 0 gives one line. */
export function printJson(value: unknown, indent = 2): void {
  eraseProgress();
  process.stdout.write(`${plainLines(stringifyJson(value, indent))}\n`);
}

/** The value under `--json`, else the lines. */
export function show({ json }: { json?: boolean }, value: unknown, lines: () => string | readonly string[]): void {
  if (json) printJson(value);
  else print(lines());
}

export function showList<Item>(
  options: { json?: boolean },
  page: Page<Item>,
  columns: Columns<Item>,
  whenEmpty: string,
): void {
  show(options, page, () => (page.items.length > 0 ? table(page.items, columns) : whenEmpty));
  if (page.nextCursor && !options.json) note(`There are more: raise --limit, or add --cursor ${page.nextCursor}`);
}

/** Resolves once slow readers have caught up, so that long output does not pile up in memory. */
export async function drained(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) if (stream.writableNeedDrain) await once(stream, 'drain');
}
