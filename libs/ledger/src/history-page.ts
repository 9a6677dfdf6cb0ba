import { rankOf, type Snapshot } from '#flows';
import { RECORD_COLUMNS, snapshotOf } from './record-columns.js';
import { rowsOf } from './sql.js';

export const HISTORY_ROWS = rowsOf<Snapshot>(RECORD_COLUMNS);
const NAMES = Object.keys(RECORD_COLUMNS);

/**
 * Ended flows as the text of their columns. Flows wait a while to be archived, and a few long strings cost the garbage
 * collector next to nothing where thousands of small objects would be copied twice.
 */
export class HistoryPage {
  private constructor(readonly columns: readonly string[]) {}

  /** There must be at least one. */
  static of(snapshots: readonly Snapshot[]): HistoryPage {
    return new HistoryPage(HISTORY_ROWS.parameters(snapshots));
  }

  static join(pages: readonly HistoryPage[]): HistoryPage {
    return pages.length === 1
      ? pages[0]!
      : new HistoryPage(NAMES.map((_name, at) => pages.map(({ columns }) => columns[at]).join('\n')));
  }

  cells(column: keyof typeof RECORD_COLUMNS): string[] {
    return this.columns[NAMES.indexOf(column)]!.split('\n');
  }

  snapshots(): Snapshot[] {
    const payloads = this.cells('payload');
    return this.cells('flow').map((flow, at) => snapshotOf({ flow, payload: payloads[at]! }));
  }

  /** With only the furthest copy of each flow, since one statement cannot change a row twice. */
  distinct(): HistoryPage {
    const ids = this.cells('id');
    if (new Set(ids).size === ids.length) return this;
    const ranked = this.snapshots().sort((a, b) => rankOf(a.flow) - rankOf(b.flow));
    return HistoryPage.of([...new Map(ranked.map((snapshot) => [snapshot.flow.id, snapshot])).values()]);
  }
}
