/**
 * Gives each wait or emitted event the key that it had in earlier executions. Counting them off is not enough, since
 * parallel branches come in another order when replayed; nor is their content, which may hold a timestamp. So equal
 * content decides first, and otherwise the earliest of its name that this execution has not yet repeated.
 */
export class Places {
  private readonly byName = new Map<string, { unrepeated: string[]; next: number }>();

  constructor(earlierKeys: Iterable<string>) {
    for (const key of [...earlierKeys].sort((a, b) => ordinalOf(a) - ordinalOf(b))) {
      const named = this.named(key.split('|')[0]!);
      named.unrepeated.push(key);
      named.next = ordinalOf(key) + 1;
    }
  }

  /** `name` and `content` must hold no `|`. */
  takeEqual(name: string, content: string): string | undefined {
    const { unrepeated } = this.named(name);
    const index = unrepeated.findIndex((key) => key.startsWith(`${name}|${content}|`));
    return index < 0 ? undefined : unrepeated.splice(index, 1)[0];
  }

  takeNext(name: string, content: string): string {
    const named = this.named(name);
    return named.unrepeated.shift() ?? `${name}|${content}|${named.next++}`;
  }

  private named(name: string): { unrepeated: string[]; next: number } {
    let named = this.byName.get(name);
    if (!named) this.byName.set(name, (named = { unrepeated: [], next: 0 }));
    return named;
  }
}

export function ordinalOf(key: string): number {
  return Number(key.slice(key.lastIndexOf('|') + 1));
}
