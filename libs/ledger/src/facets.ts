import { columnIndex } from './record-columns.js';
import { rowsOf, type Cell, type Conditions } from './sql.js';

// An index on a column that nearly every row shares would cost each event dearly. The table `facets` notes instead
// in which periods each agent, type and so on occurred, so that a search for a rare one skips all the others.

/** A period is the start of an id, and lasts 1.3 s. */
const PERIOD_LENGTH = 7;
const COLUMNS = ['agents', 'event_type', 'route_id', 'origin', 'error_code'] as const;
export type FacetColumn = (typeof COLUMNS)[number];
/** A period, followed by a name. */
export type Facet = string;

const nameOf = (column: FacetColumn, value: string): string => `${column} ${value}`;

/** A statement that notes facets. It may repeat a row, and so never waits for another transaction. */
export function facetNotes(firstParameter: number): { statement: string; parameters(facets: Facet[]): string[] } {
  const { from, parameters } = rowsOf<Facet>(
    {
      name: ['text', (facet) => facet.slice(PERIOD_LENGTH)],
      period: ['text', (facet) => facet.slice(0, PERIOD_LENGTH)],
    },
    firstParameter,
  );
  const statement = `INSERT INTO facets SELECT name, period FROM ${from}
    WHERE NOT EXISTS (SELECT FROM facets WHERE name = given.name AND period = given.period OFFSET 0)`;
  return { statement, parameters };
}

/** Of records' cells, column by column. */
export function facetsOf(columns: readonly Cell[][]): Facet[] {
  const periods = (columns[columnIndex('id')] as string[]).map((id) => id.slice(0, PERIOD_LENGTH));
  const facets = new Set<Facet>();
  for (const column of COLUMNS) {
    columns[columnIndex(column)]!.forEach((cell, row, cells) => {
      const period = periods[row]!;
      if (!cell || (cell === cells[row - 1] && period === periods[row - 1])) return;
      for (const value of column === 'agents' ? String(cell).split(',') : [String(cell)])
        facets.add(period + nameOf(column, value));
    });
  }
  return [...facets];
}

export interface FacetSearch {
  /** A row must have one of each column's values. */
  wanted: [FacetColumn, readonly string[]][];
  order: 'ASC' | 'DESC';
  afterId?: string;
  beforeId?: string;
}

/**
 * Runs `select` on one period after another, in order, for as long as the caller reads. Each step leaps to the next
 * period of whichever column is furthest off.
 */
export function byPeriod(
  { wanted, order, afterId = '', beforeId = '~' }: FacetSearch,
  where: Conditions,
  select: (inPeriod: string) => string,
): string {
  const [nearest, furthest, beyond, none, from, to] =
    order === 'DESC' ? ['max', 'least', '<', '', beforeId, afterId] : ['min', 'greatest', '>', '~', afterId, beforeId];
  const edge = (id: string): string => `left(${where.bind(id)}, ${PERIOD_LENGTH}) COLLATE "C"`;
  const next = wanted.map(([column, values]) => {
    const names = where.bind(values.map((value) => nameOf(column, value)));
    return `(SELECT coalesce(${nearest}(found), '${none}') FROM unnest(${names}::text[]) wanted, LATERAL (
      SELECT ${nearest}(period) AS found FROM facets WHERE name = wanted AND period ${beyond} periods.period) next)`;
  });
  return `WITH RECURSIVE periods(period) AS (
      SELECT ${edge(from)} UNION ALL SELECT ${furthest}(${next.join(', ')}) FROM periods WHERE ${edge(to)} ${beyond} period
    ) SELECT found.* FROM periods, LATERAL (${select(`id > period AND id < period || '~'`)}) found
    WHERE length(period) = ${PERIOD_LENGTH}`;
}
