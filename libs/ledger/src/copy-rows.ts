import type { Cell, CellType } from './sql.js';

// PostgreSQL's binary COPY format. Each row is a count of cells, and each cell a length and its bytes.

export const COPY_HEAD = Buffer.from('PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0', 'latin1');
export const COPY_TAIL = Buffer.from([0xff, 0xff]);
const NULL = -1;

const isNull = (cell: Cell): cell is undefined | null | '' => cell === undefined || cell === null || cell === '';

/** As with `rowsOf`, an empty cell arrives as NULL. Such parts can be sent one after another, between head and tail. */
export function encodeRows(types: readonly CellType[], columns: readonly (readonly Cell[])[]): Buffer {
  const rows = columns[0]!.length;
  let size = rows * (2 + 4 * types.length);
  types.forEach((type, column) => {
    for (const cell of columns[column]!)
      if (!isNull(cell)) size += type === 'bigint' ? 8 : Buffer.byteLength(String(cell));
  });
  const out = Buffer.allocUnsafe(size);
  const view = new DataView(out.buffer, out.byteOffset, size);
  for (let row = 0, at = 0; row < rows; row++) {
    at = out.writeInt16BE(types.length, at);
    for (let column = 0; column < types.length; column++) {
      const cell = columns[column]![row];
      const length = isNull(cell) ? NULL : types[column] === 'bigint' ? 8 : out.write(String(cell), at + 4);
      view.setInt32(at, length);
      if (length !== NULL && types[column] === 'bigint') {
        view.setInt32(at + 4, Math.floor(Number(cell) / 2 ** 32));
        view.setUint32(at + 8, Number(cell));
      }
      at += 4 + Math.max(length, 0);
    }
  }
  return out;
}

/** One text column of a part. */
export function decodeColumn(part: Buffer, wanted: number): string[] {
  const texts: string[] = [];
  for (let at = 0; at < part.length;) {
    const count = part.readInt16BE(at);
    at += 2;
    for (let column = 0; column < count; column++) {
      const end = at + 4 + Math.max(part.readInt32BE(at), 0);
      if (column === wanted) texts.push(part.toString('utf8', at + 4, end));
      at = end;
    }
  }
  return texts;
}
