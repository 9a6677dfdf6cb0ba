import { aliasOf, type Flow } from '#flows';
import { HOT, LIVE_TTL_MS } from '#platform';
import type { HotEntry } from '#state';

/** What lets a flow be looked up until the ledger has it. */
export function liveEntries(flow: Flow, encoded: string): HotEntry[] {
  const entries = [{ key: HOT.live(flow.id), value: encoded, ttlMs: LIVE_TTL_MS }];
  const alias = aliasOf(flow);
  if (alias) entries.push({ key: HOT.alias(alias), value: flow.id, ttlMs: LIVE_TTL_MS });
  return entries;
}

export function liveKeys(ids: readonly string[], aliases: readonly (string | undefined)[]): string[] {
  return [...ids.map(HOT.live), ...aliases.filter((alias): alias is string => !!alias).map(HOT.alias)];
}
