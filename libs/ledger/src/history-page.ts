import type { Snapshot } from '#flows';
import { decodeColumn, encodeRows } from './copy-rows.js';
import { facetsOf, type Facet } from './facets.js';
import { columnIndex, RECORD_ROWS, snapshotOf } from './record-columns.js';

/**
 * Ended flows as the bytes that COPY takes. Flows wait a while to be archived, and on the heap the garbage collector
 * would copy them twice and then keep them until a full collection.
 */
export class HistoryPage {
  private constructor(
    readonly parts: readonly Buffer[],
    readonly ids: readonly string[],
    readonly aliases: readonly string[],
    readonly facets: readonly Facet[],
  ) {}

  static of(snapshots: readonly Snapshot[]): HistoryPage {
    const columns = RECORD_ROWS.cells(snapshots);
    const texts = (name: 'id' | 'alias'): string[] => columns[columnIndex(name)]!.filter(Boolean) as string[];
    return new HistoryPage([encodeRows(RECORD_ROWS.types, columns)], texts('id'), texts('alias'), facetsOf(columns));
  }

  static join(pages: readonly HistoryPage[]): HistoryPage {
    const all = <T>(some: (page: HistoryPage) => readonly T[]): T[] => ([] as T[]).concat(...pages.map(some));
    return new HistoryPage(
      all(({ parts }) => parts),
      all(({ ids }) => ids),
      all(({ aliases }) => aliases),
      all(({ facets }) => facets),
    );
  }

  snapshots(): Snapshot[] {
    return this.parts.flatMap((part) => {
      const payloads = decodeColumn(part, columnIndex('payload'));
      return decodeColumn(part, columnIndex('flow')).map((flow, at) => snapshotOf({ flow, payload: payloads[at]! }));
    });
  }
}
