import { entryOf, type Anchor } from './anchors.js';
import { equalityKey } from './values.js';

export interface Indexed<T> {
  item: T;
  anchors: readonly Anchor[];
}

interface Lookup<T> {
  path: readonly string[];
  field: string;
  byLiteral: Map<unknown, FieldIndex<T>[]>;
  byPrefix: Map<string, FieldIndex<T>[]>;
  prefixLengths: Set<number>;
}

/** Testing this many items is no slower than looking them up. */
const SCAN_UP_TO = 2;

/** The anchor of each entry whose field tells the most entries apart; none where a lookup would not help. */
function bestAnchors<T>(entries: readonly Indexed<T>[]): (Anchor | undefined)[] {
  if (entries.length <= SCAN_UP_TO) return [];
  const signatures = new Map<string, Set<string>>();
  for (const { field, signature } of entries.flatMap((entry) => entry.anchors)) {
    entryOf(signatures, field, () => new Set()).add(signature);
  }
  const spread = (anchor: Anchor | undefined): number => (anchor ? signatures.get(anchor.field)!.size : 1);
  return entries.map(({ anchors }) =>
    anchors.reduce<Anchor | undefined>((best, anchor) => (spread(anchor) > spread(best) ? anchor : best), undefined),
  );
}

/**
 * Narrows many tests to the few that a subject could pass. Items whose anchors were written alike share a subtree,
 * and each item is in one place, so lists on several fields do not multiply the index's size.
 */
export class FieldIndex<T> {
  private readonly items: T[] = [];
  private readonly lookups: Lookup<T>[] = [];

  constructor(entries: readonly Indexed<T>[]) {
    const best = bestAnchors(entries);
    const fields = new Map<string, Map<string, { anchor: Anchor; members: Indexed<T>[] }>>();
    for (const [at, { item, anchors }] of entries.entries()) {
      const anchor = best[at];
      if (!anchor) {
        this.items.push(item);
        continue;
      }
      const groups = entryOf(fields, anchor.field, () => new Map());
      const group = entryOf(groups, anchor.signature, () => ({ anchor, members: [] }));
      group.members.push({ item, anchors: anchors.filter((other) => other !== anchor) });
    }
    for (const groups of fields.values()) this.addLookup([...groups.values()]);
  }

  private addLookup(groups: { anchor: Anchor; members: Indexed<T>[] }[]): void {
    const { path, field } = groups[0]!.anchor;
    const lookup: Lookup<T> = { path, field, byLiteral: new Map(), byPrefix: new Map(), prefixLengths: new Set() };
    for (const { anchor, members } of groups) {
      const child = new FieldIndex(members);
      for (const literal of anchor.literals) entryOf(lookup.byLiteral, equalityKey(literal), () => []).push(child);
      for (const prefix of anchor.prefixes) {
        entryOf(lookup.byPrefix, prefix, () => []).push(child);
        lookup.prefixLengths.add(prefix.length);
      }
    }
    this.lookups.push(lookup);
  }

  /** Lists of candidates, each in the order given. `read` gives the subject's value for a field. */
  candidates(read: (path: readonly string[], field: string) => unknown): (readonly T[])[] {
    if (this.lookups.length === 0) return [this.items];
    const lists: T[][] = [];
    // A Set, since two prefixes of one anchor may lead to one node. Iteration takes in what is added on the way.
    const nodes = new Set<FieldIndex<T>>().add(this);
    const visit = (node: FieldIndex<T>): unknown => nodes.add(node);
    for (const node of nodes) {
      if (node.items.length > 0) lists.push(node.items);
      for (const { path, field, byLiteral, byPrefix, prefixLengths } of node.lookups) {
        const value = read(path, field);
        byLiteral.get(equalityKey(value))?.forEach(visit);
        if (typeof value !== 'string') continue;
        for (const length of prefixLengths) byPrefix.get(value.slice(0, length))?.forEach(visit);
      }
    }
    return lists;
  }
}
