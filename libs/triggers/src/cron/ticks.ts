/** The moments at which a trigger fires. */
export abstract class Ticks {
  /** The first tick after `afterMs`, or Infinity. */
  abstract next(afterMs: number): number;

  /** The last `limit` ticks after `afterMs` and up to `throughMs`, oldest first. It halves the span rather than walk it. */
  latest(afterMs: number, throughMs: number, limit: number): number[] {
    if (limit <= 0 || afterMs >= throughMs) return [];
    const first = this.next(afterMs);
    if (first > throughMs) return [];
    if (this.next(first) > throughMs) return [first];
    const middle = Math.floor((first + throughMs) / 2);
    const later = this.latest(middle, throughMs, limit);
    return [...this.latest(first - 1, middle, limit - later.length), ...later];
  }
}
