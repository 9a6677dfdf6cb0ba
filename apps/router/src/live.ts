import type { Flow } from '#flows';
import { HOT, LIVE_TTL_MS } from '#platform';
import type { HotEntry } from '#state';

/** What lets a flow be looked up until the ledger has it. */
export function liveEntries({ id, event }: Flow, encoded: string): HotEntry[] {
  const entries = [{ key: HOT.live(id), value: encoded, ttlMs: LIVE_TTL_MS }];
  if (event.eventId !== id) entries.push({ key: HOT.alias(event.eventId), value: id, ttlMs: LIVE_TTL_MS });
  return entries;
}

export function liveKeys(flows: readonly Flow[]): string[] {
  const keys: string[] = [];
  for (const { id, event } of flows) {
    keys.push(HOT.live(id));
    if (event.eventId !== id) keys.push(HOT.alias(event.eventId));
  }
  return keys;
}
