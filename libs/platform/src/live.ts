import { aliasOf, type Flow } from '#flows';
import type { Field, HotEntry, HotState } from '#state';
import { HOT, LIVE_TTL_MS } from './hot-keys.js';

// What lets a flow be looked up until the ledger has it: its snapshot, and the id behind a sender's own.

/** An id starts with its time, so these are the flows accepted within some 47 seconds of each other. */
const keyOf = (id: string): string => `live:${id.slice(0, 6)}`;

function byKey<Item>(items: readonly Item[], idOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  let [prefix, group]: [string, Item[]] = ['?', []];
  for (const item of items) {
    if (!idOf(item).startsWith(prefix)) {
      const key = keyOf(idOf(item));
      [prefix, group] = [key.slice('live:'.length), groups.get(key) ?? []];
      groups.set(key, group);
    }
    group.push(item);
  }
  return groups;
}

/** Live records that are stored together. */
export class LiveRecords {
  private readonly snapshots: Field[] = [];
  private readonly aliases: HotEntry[] = [];

  add(flow: Flow, encoded: string): void {
    this.addById(flow.id, encoded);
    const alias = aliasOf(flow);
    if (alias) this.aliases.push({ key: HOT.alias(alias), value: flow.id, ttlMs: LIVE_TTL_MS });
  }

  /** For a flow that has no alias. */
  addById(id: string, encoded: string): void {
    this.snapshots.push([id, encoded]);
  }

  /** Leaves this empty. */
  store(hot: HotState): Promise<unknown> {
    const groups = [...byKey(this.snapshots.splice(0), ([id]) => id)];
    const stored = groups.map(([key, fields]) => hot.setFields(key, fields, LIVE_TTL_MS));
    return Promise.all([...stored, hot.set(this.aliases.splice(0))]);
  }
}

/** The snapshot of a flow that the bus owns. */
export function readLive(hot: HotState, id: string): Promise<string | undefined> {
  return hot.getField(keyOf(id), id);
}

export function forgetLive(hot: HotState, ids: readonly string[], aliases: readonly (string | undefined)[]): void {
  for (const [key, names] of byKey(ids, (id) => id)) void hot.deleteFields(key, names);
  void hot.delete(aliases.filter((alias): alias is string => !!alias).map(HOT.alias));
}
