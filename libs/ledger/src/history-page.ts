import { rankOf, type Snapshot } from '#flows';
import { RECORD_COLUMNS, snapshotOf } from './record-columns.js';
import { rowsOf } from './sql.js';

export const HISTORY_ROWS = rowsOf<Snapshot>(RECORD_COLUMNS);
const NAMES = Object.keys(RECORD_COLUMNS);
const LINE_BREAK = Buffer.from('\n');

/**
 * Ended flows as the bytes of their columns. Flows wait a while to be archived, and on the heap the garbage collector
 * would copy them twice and then keep them until a full collection.
 */
export class HistoryPage {
  private constructor(private readonly parts: readonly (readonly Buffer[])[]) {}

  /** There must be at least one. */
  static of(snapshots: readonly Snapshot[]): HistoryPage {
    return new HistoryPage([HISTORY_ROWS.parameters(snapshots).map((text) => Buffer.from(text))]);
  }

  static join(pages: readonly HistoryPage[]): HistoryPage {
    return new HistoryPage(pages.flatMap(({ parts }) => parts));
  }

  parameters(): Buffer[] {
    return NAMES.map((_name, at) => Buffer.concat(this.parts.flatMap((part) => [LINE_BREAK, part[at]!]).slice(1)));
  }

  cells(column: keyof typeof RECORD_COLUMNS): string[] {
    const at = NAMES.indexOf(column);
    return ([] as string[]).concat(...this.parts.map((part) => part[at]!.toString().split('\n')));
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
