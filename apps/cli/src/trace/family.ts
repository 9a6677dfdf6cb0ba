import { setTimeout as sleep } from 'node:timers/promises';
import type { EventRecord } from '#events';
import { ApiError, path, type Client } from '../api/client.js';

/** An event with those that it emitted or spawned. */
export interface Family extends EventRecord {
  children: Family[];
  /** Children beyond the limit. */
  omitted?: number;
}

export function recordOf(client: Client, eventId: string): Promise<EventRecord> {
  return client.get(path`/v1/events/${eventId}`);
}

/** A child that is in the log has no record until a router has seen it. */
async function childOf(client: Client, eventId: string, acceptedAt: number): Promise<EventRecord> {
  try {
    return await recordOf(client, eventId);
  } catch (error) {
    if (!(error instanceof ApiError && error.problem.status === 404)) throw error;
    return { eventId, status: 'accepted', acceptedAt, runs: [], timeline: [] };
  }
}

/** Generation by generation, `limit` descendants at most. */
export async function familyOf(client: Client, record: EventRecord, limit: number): Promise<Family> {
  const members: Family[] = [{ ...record, children: [] }];
  const seen = new Set([record.eventId]);
  for (const parent of members) {
    for (const { eventId, startedAt } of parent.timeline) {
      if (eventId === undefined || seen.has(eventId)) continue;
      seen.add(eventId);
      if (members.length > limit) parent.omitted = (parent.omitted ?? 0) + 1;
      else {
        const child = { ...(await childOf(client, eventId, startedAt)), children: [] };
        parent.children.push(child);
        members.push(child);
      }
    }
  }
  return members[0]!;
}

/** Looks until the answer passes the test or the time is up, and gives the last answer. */
export async function lookUntil<T>(limitMs: number, look: () => Promise<T>, test: (seen: T) => boolean): Promise<T> {
  const endsAt = performance.now() + limitMs;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 1.5, 500)) {
    const seen = await look();
    const leftMs = endsAt - performance.now();
    if (test(seen) || leftMs <= 0) return seen;
    await sleep(Math.min(pauseMs, leftMs));
  }
}
