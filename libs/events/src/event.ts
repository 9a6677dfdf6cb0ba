export const PRIORITIES = ['high', 'normal', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

export interface ReachEvent {
  /** Generated unless the sender gives one. */
  eventId: string;
  eventType: string;
  source: string;
  /** An integer beyond 2^53 is a bigint here. */
  payload: Record<string, unknown>;
  /** Epoch milliseconds. */
  occurredAt: number;
  priority: Priority;
  /** Inherited by every event and call that follows from this one. */
  correlationId?: string;
  /** The business identity that duplicates share. */
  bizKey?: string;
  /** Events that share it reach an agent one at a time, in the order accepted. */
  orderKey?: string;
  deliverAt?: number;
}

/** An event apart from its payload, which travels beside it as text and is parsed only where it is read. */
export type EventHead = Omit<ReachEvent, 'payload'>;

export const OPEN_STATUSES = ['accepted', 'running', 'waiting'] as const;
export const STATUSES = [
  ...OPEN_STATUSES,
  'succeeded',
  'duplicate',
  'unrouted',
  'dead',
  'manual',
  'dropped',
  'cancelled',
] as const;
export type Status = (typeof STATUSES)[number];

export function hasEnded(status: Status): boolean {
  return status !== 'running' && status !== 'waiting' && status !== 'accepted';
}

/** The source of the platform's own events. No sender may use it. */
export const PLATFORM_SOURCE = 'reach';
