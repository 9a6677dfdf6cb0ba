/** What JSON and YAML both parse to. An offset counts characters from the start of the file. */
export type Syntax =
  | { kind: 'scalar'; offset: number; value: unknown }
  | { kind: 'list'; offset: number; items: Syntax[] }
  | { kind: 'object'; offset: number; members: Member[]; merged: Syntax[] };

export interface Member {
  key: string;
  offset: number;
  value: Syntax;
}

export const MAX_DEPTH = 64;

/** A fault past which a file cannot be read. */
export class SyntaxFault extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

export function checkDepth(depth: number, offset: number): void {
  if (depth > MAX_DEPTH) throw new SyntaxFault(offset, `nested more than ${MAX_DEPTH} deep`);
}
