/** The text of one value in the input. */
export interface Piece {
  line: number;
  /** Unset where it is too long to be an event. */
  text: string | undefined;
}

/** Four times the largest event that any gateway accepts, which leaves room for indentation and escapes. */
export const MAX_PIECE_LENGTH = 8 * 2 ** 20;
const BLANK = /\s/;

/**
 * Cuts text into JSON values as it arrives: one a line, each over several lines, or the items of one array.
 * It only counts brackets. Outside an array, a `{` that starts a line starts a value, so a broken line costs no other.
 */
export class Splitter {
  private line = 1;
  private previous = '\n';
  private array: 'undecided' | 'open' | 'none' = 'undecided';
  private piece: Piece | undefined;
  private depth = 0;
  private inString = false;
  private escaped = false;

  push(chunk: string): Piece[] {
    const pieces: Piece[] = [];
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const char = chunk[at]!;
      const isBreak = char === '\n' || char === '\r';
      if (this.piece && this.endsBefore(char, isBreak)) pieces.push(this.finish(chunk.slice(from, at)));
      if (!this.piece && this.starts(char)) [this.piece, from] = [{ line: this.line, text: '' }, at];
      if (this.piece) this.count(char);
      if (isBreak && !(char === '\n' && this.previous === '\r')) this.line++;
      this.previous = char;
    }
    if (this.piece) this.append(chunk.slice(from));
    return pieces;
  }

  /** An array that is still open was cut short, which its last piece then shows. */
  end(): Piece[] {
    const last = this.piece ? [this.finish('')] : [];
    return this.array === 'open' ? [...last, { line: this.line, text: '[' }] : last;
  }

  private endsBefore(char: string, isBreak: boolean): boolean {
    if (isBreak) return this.inString || this.depth <= 0;
    if (this.array === 'open') return this.depth <= 0 && !this.inString && (char === ',' || char === ']');
    return char === '{' && (this.previous === '\n' || this.previous === '\r');
  }

  private starts(char: string): boolean {
    if (BLANK.test(char)) return false;
    const before = this.array;
    if (before === 'undecided') this.array = char === '[' ? 'open' : 'none';
    else if (before === 'open' && char === ']') this.array = 'undecided';
    return this.array === 'none' || (before === 'open' && char !== ',' && char !== ']');
  }

  private count(char: string): void {
    if (this.escaped) this.escaped = false;
    else if (char === '"') this.inString = !this.inString;
    else if (this.inString) this.escaped = char === '\\';
    else if (char === '{' || char === '[') this.depth++;
    else if (char === '}' || char === ']') this.depth--;
  }

  private append(more: string): void {
    const { text } = this.piece!;
    this.piece!.text = text === undefined || text.length + more.length > MAX_PIECE_LENGTH ? undefined : text + more;
  }

  private finish(rest: string): Piece {
    this.append(rest);
    const piece = this.piece!;
    [this.piece, this.depth, this.inString, this.escaped] = [undefined, 0, false, false];
    return piece;
  }
}
