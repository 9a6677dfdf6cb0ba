import stringWidth from 'string-width';
import { plain } from './text.js';

export type Cell = string | number | undefined;
/** Each column's heading, and how to read its cell from an item. */
export type Columns<Item> = Record<string, (item: Item) => Cell>;

/** Lines whose cells line up, also where characters are wide. */
export function align(rows: readonly (readonly Cell[])[]): string[] {
  const texts = rows.map((row) => row.map((cell) => plain(String(cell ?? ''))));
  const widths: number[] = [];
  for (const row of texts) row.forEach((text, at) => (widths[at] = Math.max(widths[at] ?? 0, stringWidth(text))));
  const padded = (text: string, at: number): string => text + ' '.repeat(widths[at]! - stringWidth(text));
  return texts.map((row) => row.map(padded).join('  ').trimEnd());
}

export function table<Item>(items: readonly Item[], columns: Columns<Item>): string[] {
  const cells = Object.values(columns);
  return align([Object.keys(columns), ...items.map((item) => cells.map((cell) => cell(item) ?? '-'))]);
}
