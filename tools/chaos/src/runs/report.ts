/** What a run prints: `lines` for a person, or else everything but them as JSON. */
export interface Report {
  passed: boolean;
  lines: string[];
  [figure: string]: unknown;
}

const startedAt = Date.now();

/** Goes to standard error, which leaves standard output to the report. */
export function progress(text: string): void {
  console.error(`${((Date.now() - startedAt) / 1000).toFixed(1).padStart(7)} s  ${text}`);
}

export const rounded = (value: number): number => Math.round(value * 100) / 100;

export function table(rows: readonly object[]): string[] {
  const cells = [Object.keys(rows[0]!), ...rows.map((row) => Object.values(row).map(String))];
  const widths = cells[0]!.map((_, column) => Math.max(...cells.map((row) => row[column]!.length)));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]!))
      .join('  ')
      .trimEnd(),
  );
}
