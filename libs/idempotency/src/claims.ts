import type { RouteConfig } from '#config';
import type { EventHead } from '#events';
import { digest } from '#json';

export const DEFAULT_WINDOW_MS = 86_400_000;

/** The key that an event's duplicates share, or undefined if it can have none: a random id is never a key. */
export function claimKeyOf(
  id: string,
  event: EventHead,
  { routeId, deduplicate }: Pick<RouteConfig, 'routeId' | 'deduplicate'>,
): string | undefined {
  const givenId = event.eventId === id ? undefined : event.eventId;
  const identity = deduplicate?.enabled === false ? givenId : (event.bizKey ?? givenId);
  if (identity === undefined) return undefined;
  return deduplicate?.scope === 'route' ? digest(routeId, identity) : digest(event.source, event.eventType, identity);
}

export interface Claimant {
  id: string;
  /** The id that users see. */
  eventId: string;
  /** Where in the log it was read. Empty for a claim restored from the ledger. */
  position: string;
  /** When its window ends, unless it is unfinished then. */
  untilMs: number;
}

export function encodeClaimant({ id, eventId, position, untilMs }: Claimant): string {
  return `${id} ${position} ${untilMs}${eventId === id ? '' : ` ${JSON.stringify(eventId)}`}`;
}

export function decodeClaimant(holder: string): Claimant {
  const [id = '', position = '', untilMs, ...rest] = holder.split(' ');
  return {
    id,
    position,
    untilMs: Number(untilMs),
    eventId: rest.length > 0 ? (JSON.parse(rest.join(' ')) as string) : id,
  };
}

/**
 * - `own`: this very record was claimed by a router that may have died before dispatching it, so carry on.
 * - `resent`: the same event is in the log twice, or is already in the ledger; this copy needs no record.
 * - `duplicate`: another event holds the business key.
 */
export function judgeClaim(mine: Claimant, holder: Claimant): 'own' | 'resent' | 'duplicate' {
  if (holder.id === mine.id) return holder.position === mine.position ? 'own' : 'resent';
  return holder.eventId === mine.eventId ? 'resent' : 'duplicate';
}

/** The same for every execution of the parent, and for every copy of its business event. */
export function childKey(parentKey: string, runKey: string, eventType: string, ordinal: string): string {
  // The letter keeps an id from starting with a dash, which a command line would take for an option.
  return `e${digest('child', parentKey, runKey, eventType, ordinal)}`;
}
