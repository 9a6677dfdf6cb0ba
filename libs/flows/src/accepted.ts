import type { Budget } from '#budgets';
import type { BudgetConfig } from '#config';
import type { EventHead, ReachError } from '#events';
import type { Ownership } from '#idempotency';
import type { Need } from '#team';

/** An event as the log holds it. */
export interface Accepted {
  /** Always generated, so it is unique and carries the time. `event.eventId` differs where the sender gave one. */
  id: string;
  event: EventHead;
  /** The inbox to tell once the sync targets have ended. */
  notify?: string;
  /** The dedup window, where the route sets none. */
  windowMs?: number;
  /** Set where the business key derives from a parent's: the window is then the root's, from this time. */
  windowFrom?: number;
  lineage?: Lineage;
  /** See `sessionSpaceOf`. */
  sessionSpace?: string;
  /** The W3C `traceparent` of its latest span, where tracing is on. */
  trace?: string;
  /** Set when a signal could not be turned into a proper event, which makes it a dead letter. */
  error?: ReachError;
}

/** What an event inherits from the one that caused it. */
export interface Lineage {
  /** The root first. */
  ancestors: string[];
  /** For each ancestor, the agent that went on from it. */
  agents?: string[];
  rootCorrelationId?: string;
  /** The parent's id as users see it. */
  parentId: string;
  /** See `originOf`. */
  origin?: string;
  sessionSpace?: string;
  budget?: Budget;
  /** The types of the platform events among it and its ancestors. None is raised twice, so they cannot loop. */
  platform?: string[];
  spawn?: Spawn;
  /** The `traceparent` of what caused it. */
  trace?: string;
}

/** A sub-agent's event skips routing, writes under its parent's business key and answers its parent. */
export interface Spawn {
  /** With a `need`, the agent that delegates the task; else the one that is to do it. */
  agent: string;
  need?: Need;
  limits?: BudgetConfig;
  ownership: Ownership;
  run: number;
}

/** The source of the outside event that this one follows from. Keys' limits go by it. */
export function originOf({ event, lineage }: Accepted): string {
  return lineage?.origin ?? event.source;
}

/** Set where the outside event came through an API key with `sources`, which must not reach everybody's sessions. */
export function sessionSpaceOf({ sessionSpace, lineage }: Accepted): string | undefined {
  return sessionSpace ?? lineage?.sessionSpace;
}
