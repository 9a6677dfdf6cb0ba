export type Line = [mark: ' ' | '-' | '+', text: string];

/** Beyond this many pairs of lines, a diff shows all of one text and then all of the other. */
const MAX_PAIRS = 1_000_000;

const CONTEXT = 3;

/** Puts one ellipsis in place of each stretch of lines that are far from any change. */
export function folded(lines: Line[]): Line[] {
  const isNear = lines.map((_line, index) =>
    lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(([mark]) => mark !== ' '),
  );
  return lines.flatMap((line, index): Line[] =>
    isNear[index] ? [line] : isNear[index - 1] === false ? [] : [[' ', '…']],
  );
}

/** Keeps the longest run of lines that both texts have in the same order. */
export function lineDiff(before: string, after: string): Line[] {
  const [a, b] = [before, after].map((text) => (text ? text.split('\n') : [])) as [string[], string[]];
  if (a.length * b.length > MAX_PAIRS) return [...lineDiff(before, ''), ...lineDiff('', after)];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  const at = (i: number, j: number): number => common[i]![j]!;
  for (let i = a.length - 1; i >= 0; i--)
    for (let j = b.length - 1; j >= 0; j--)
      common[i]![j] = a[i] === b[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
  const lines: Line[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      lines.push([' ', a[i++]!]);
      j++;
    } else if (j === b.length || (i < a.length && at(i + 1, j) >= at(i, j + 1))) lines.push(['-', a[i++]!]);
    else lines.push(['+', b[j++]!]);
  }
  return lines;
}
