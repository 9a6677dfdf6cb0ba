import { randomUUID } from 'node:crypto';

/** JSON text as `stringifyJson` writes it: no raw tab, newline or NUL, and no lone surrogate. */
export type JsonText = string;

/** Unguessable, so that no sender's string is mistaken for one of ours. */
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(\\d+)"`, 'g');
/** The texts of the RawJson values met by the stringify call in progress. */
let rawTexts: string[] = [];

/** JSON text that `stringifyJson` copies as it is. */
export class RawJson {
  constructor(readonly text: JsonText) {}

  toJSON(): string {
    return MARK + (rawTexts.push(this.text) - 1);
  }

  toString(): string {
    return this.text;
  }
}

/** They spare most texts the exact test. Apart and of fixed length, each skips most characters unread. */
const SUSPECTS = [new RegExp('[0-9.]'.repeat(16)), /[\d.][eE][\d+-]\d\d/, /-0(?![^\s.,eE\]}])/];
const MAYBE_INEXACT = /(?:^|[:,[])\s*(?:-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d{3})|-0(?:\.0+)?(?![.\d]))/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
/** Longer integers stay text: converting them takes more than linear time. */
const INTEGER = /^-?\d{1,1000}$/;

function parseAgain(text: string, plain: unknown, inexact: (token: string) => unknown): unknown {
  let marked = false;
  const rewritten = text.replace(STRING_OR_NUMBER, (token) => {
    if (token[0] === '"' || !MAYBE_INEXACT.test(token)) return token;
    const value = Number(token);
    if (String(value) === token && (Number.isSafeInteger(value) || !INTEGER.test(token))) return token;
    marked = true;
    return `"${MARK}${token}"`;
  });
  if (!marked) return plain;
  return JSON.parse(rewritten, (_key, value: unknown) =>
    typeof value === 'string' && value.startsWith(MARK) ? inexact(value.slice(MARK.length)) : value,
  );
}

const isLongInteger = (token: string): boolean => INTEGER.test(token) && Number(token) !== 0;

/** Quicker than searching the text, most of which is strings. */
function holdsHugeNumber(root: unknown): boolean {
  const holders: object[] = [[root]];
  for (let holder; (holder = holders.pop());) {
    for (const value of Array.isArray(holder) ? holder : Object.values(holder)) {
      if (typeof value === 'object' && value !== null) holders.push(value as object);
      else if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return true;
    }
  }
  return false;
}

/** Parses for code that computes: an integer beyond 2^53 becomes a bigint. */
export function parseJson(text: string): unknown {
  const plain: unknown = JSON.parse(text);
  if (!holdsHugeNumber(plain)) return plain;
  return parseAgain(text, plain, (token) => (isLongInteger(token) ? BigInt(token) : Number(token)));
}

/** Parses for code that passes values on: every number that a double would change becomes a RawJson. */
export function parseVerbatim(text: string): unknown {
  const plain: unknown = JSON.parse(text);
  const isInDoubt = SUSPECTS.some((suspect) => suspect.test(text)) && MAYBE_INEXACT.test(text);
  return isInDoubt ? parseAgain(text, plain, (token) => new RawJson(token)) : plain;
}

const bigintAsRaw = (_key: string, value: unknown): unknown =>
  typeof value === 'bigint' ? new RawJson(String(value)).toJSON() : value;

/** JSON.stringify that also writes bigints and RawJson, and `null` for a value that JSON lacks. */
export function stringifyJson(value: unknown, indent?: number): JsonText {
  const outer = rawTexts;
  const texts = (rawTexts = []) as string[];
  try {
    let text: string | undefined;
    try {
      text = JSON.stringify(value, undefined, indent);
    } catch {
      // A replacer makes every call several times slower, so it is used only after a bigint was met.
      text = JSON.stringify(value, bigintAsRaw, indent);
    }
    if (text === undefined) return 'null';
    return texts.length === 0 ? text : text.replace(MARKED, (_match, index: string) => texts[Number(index)]!);
  } finally {
    rawTexts = outer;
  }
}
