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
  private constructor(private readonly parts: readonly (readonly string[])[]) {}

  /** There must be at least one. */
  static of(snapshots: readonly Snapshot[]): HistoryPage {
    return new HistoryPage([HISTORY_ROWS.parameters(snapshots)]);
  }

  static join(pages: readonly HistoryPage[]): HistoryPage {
    return new HistoryPage(pages.flatMap(({ parts }) => parts));
  }

  /** As bytes, because so long a string would outlast its statement until a full collection. */
  parameters(): Buffer[] {
    return NAMES.map((_name, at) => {
      const texts = this.parts.map((part) => part[at]!);
      const bytes = Buffer.allocUnsafe(texts.reduce((size, text) => size + Buffer.byteLength(text) + 1, -1));
      let end = 0;
      for (const text of texts) {
        end += bytes.write(text, end);
        if (end < bytes.length) bytes[end++] = 0x0a;
      }
      return bytes;
    });
  }

  cells(column: keyof typeof RECORD_COLUMNS): string[] {
    const at = NAMES.indexOf(column);
    return ([] as string[]).concat(...this.parts.map((part) => part[at]!.split('\n')));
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
