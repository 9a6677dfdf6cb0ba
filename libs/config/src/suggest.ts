import { distance } from 'fastest-levenshtein';

/** `; did you mean "x"?` for the nearest known name, or nothing if none is near. */
export function didYouMean(name: string, known: Iterable<string>): string {
  const written = name.toLowerCase();
  let nearest: string | undefined;
  let least = Infinity;
  for (const candidate of known) {
    const lower = candidate.toLowerCase();
    if (written.length > 2 * lower.length + 2) continue;
    const edits = distance(written, lower);
    const near = edits <= Math.max(2, lower.length / 3) || (written.length > 2 && lower.includes(written));
    if (near && edits < least) [nearest, least] = [candidate, edits];
  }
  return nearest === undefined ? '' : `; did you mean "${nearest}"?`;
}
