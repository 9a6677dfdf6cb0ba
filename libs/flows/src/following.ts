import type { Status } from '#events';
import type { Flow } from './flow.js';
import { encodeSnapshot, type Outgoing, type Snapshot } from './messages.js';
import { TOPICS } from './topics.js';

/** Routers forget what a gateway has not announced again within this time. */
export const FOLLOWING_TTL_MS = 20_000;

/** Every field that is set must match. */
export interface TailFilter {
  status?: Status;
  eventType?: string;
  source?: string;
  correlationId?: string;
  bizKey?: string;
  routeId?: string;
  agent?: string;
}

/** What a gateway's clients follow. */
export interface Following {
  /** Their results go to the feed. */
  subjects?: string[];
  /** Matching flows go to the inbox at `address`. */
  tails?: { address: string; filter: TailFilter }[];
}

/** On the feed, this comes before a snapshot where a Chunk comes before a value. */
export interface ResultHead {
  eventId: string;
  correlationId?: string;
  /** The same however often one ending is published. */
  ending: string;
  endedAt: number;
}

export const eventSubject = (eventId: string): string => `event ${eventId}`;
export const correlationSubject = (correlationId: string): string => `correlation ${correlationId}`;

export function subjectsOf({ eventId, correlationId }: { eventId: string; correlationId?: string }): string[] {
  return [eventSubject(eventId), ...(correlationId === undefined ? [] : [correlationSubject(correlationId)])];
}

export function passesTail(filter: TailFilter, { event, status, plans, runs }: Flow): boolean {
  const { agent, routeId } = filter;
  return (
    (filter.status ?? status) === status &&
    (['eventType', 'source', 'correlationId', 'bizKey'] as const).every(
      (field) => (filter[field] ?? event[field]) === event[field],
    ) &&
    (routeId === undefined || plans.some((plan) => plan.routeId === routeId)) &&
    (agent === undefined || runs.some((run) => run.agent === agent))
  );
}

export function nameOfEnding({ id, generation = 0, status }: Pick<Flow, 'id' | 'generation' | 'status'>): string {
  return `${id}.${generation}.${status}`;
}

export function resultHeadOf(flow: Flow): ResultHead {
  const { eventId, correlationId } = flow.event;
  const endedAt = Math.max(flow.routedAt, ...flow.runs.map(({ since }) => since));
  return { eventId, correlationId, ending: nameOfEnding(flow), endedAt };
}

/** Under the same key as the event's chunks, so that it comes after them. */
export function resultToFeed(snapshot: Snapshot): Outgoing {
  const head = resultHeadOf(snapshot.flow);
  const message = `${JSON.stringify(head)}\t${encodeSnapshot(snapshot)}`;
  return { topic: TOPICS.feed, message, key: head.correlationId ?? head.eventId };
}

export function toFollowing(following: Following): Outgoing {
  return { topic: TOPICS.following, message: JSON.stringify(following) };
}
