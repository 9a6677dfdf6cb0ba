import type { Sql } from '#state';

/** The database's clock, which is the one that every timer and lease goes by. */
export const NOW_MS = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`;

export async function readClock(sql: Sql): Promise<number> {
  const [row] = await sql.query<{ now: number }>(`SELECT ${NOW_MS} AS now`, [], 'keep-plan');
  return row!.now;
}

export type Cell = string | number | undefined | null;
export type CellType = 'text' | 'bigint';
type Columns<Row> = Record<string, [type: CellType, cell: (row: Row) => Cell]>;

export interface Rows<Row> {
  /** The column names, in order. */
  names: string;
  types: CellType[];
  /** A table expression named `given`, with a column `n` that numbers the rows from 1. */
  from: string;
  /** Column by column. */
  cells(rows: readonly Row[]): Cell[][];
  parameters(rows: readonly Row[]): string[];
}

export const parametersOf = (columns: readonly Cell[][]): string[] => columns.map((cells) => cells.join('\n'));

/**
 * Passes many rows to one statement, each column as one parameter with a line per row. Unlike an array literal this
 * needs no escaping, which JSON would need much of. A cell must hold no newline, and an empty one arrives as NULL.
 */
export function rowsOf<Row>(columns: Columns<Row>, firstParameter = 1): Rows<Row> {
  const specs = Object.values(columns);
  const names = Object.keys(columns).join(', ');
  const arrays = specs.map(([type], index) => `string_to_array($${firstParameter + index}, E'\\n', '')::${type}[]`);
  const cells = (rows: readonly Row[]): Cell[][] => specs.map(([, cell]) => rows.map(cell));
  return {
    names,
    types: specs.map(([type]) => type),
    from: `unnest(${arrays.join(', ')}) WITH ORDINALITY AS given(${names}, n)`,
    cells,
    parameters: (rows) => parametersOf(cells(rows)),
  };
}

/** Builds a WHERE clause from the conditions whose value is set. */
export class Conditions {
  readonly parameters: unknown[] = [];
  private readonly clauses = ['true'];

  add(value: unknown, clause: (placeholder: string) => string): this {
    if (value !== undefined) this.clauses.push(clause(this.bind(value)));
    return this;
  }

  bind(value: unknown): string {
    return `$${this.parameters.push(value)}`;
  }

  toString(): string {
    return this.clauses.join(' AND ');
  }
}

/** A table's names share this many locks, since PostgreSQL's lock table is small. */
const LOCKS = 1024;

/** Locks names that may have no row yet, until the transaction ends, and in an order that cannot deadlock. */
export async function lockNames(sql: Sql, table: string, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  await sql.query(
    `SELECT pg_advisory_xact_lock('${table}'::regclass::oid::int, lock)
     FROM (SELECT DISTINCT hashtext(name) & ${LOCKS - 1} AS lock FROM unnest($1::text[]) name ORDER BY 1) locks`,
    [names],
    'keep-plan',
  );
}
