/** Numbers the repeats of a call within one execution, so that a later execution finds the same numbers. */
export class Occurrences {
  private taken: Map<string, { next: number; freed: number[] }> | undefined;

  take(name: string): number {
    let entry = (this.taken ??= new Map<string, never>()).get(name);
    if (!entry) this.taken.set(name, (entry = { next: 0, freed: [] }));
    return entry.freed.shift() ?? entry.next++;
  }

  /** A call that failed gives its number back: trying it again is the same call, under the same execution token. */
  free(name: string, occurrence: number): void {
    const { freed } = this.taken!.get(name)!;
    freed.push(occurrence);
    freed.sort((a, b) => a - b);
  }
}
