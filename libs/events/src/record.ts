import type { ReachError, Usage } from './error.js';
import type { ReachEvent, Status } from './event.js';

export interface WaitingOn {
  reason:
    | 'delay'
    | 'retry'
    | 'order'
    | 'agent'
    | 'route'
    | 'tool'
    | 'sleep'
    | 'event'
    | 'spawn'
    | 'claim'
    | 'confirmation'
    | 'bids';
  target?: string;
  since: number;
  until?: number;
}

export interface TimelineSpan {
  kind: 'accept' | 'queue' | 'run' | 'tool' | 'step' | 'emit' | 'wait' | 'note' | 'bid';
  name: string;
  agent?: string;
  attempt?: number;
  startedAt: number;
  /** Null while the span is open. */
  endedAt: number | null;
  status?: string;
  /** Cut to a string of their first characters when long. */
  args?: unknown;
  /** The event that this span emitted or spawned. */
  eventId?: string;
  usage?: Usage;
  error?: ReachError;
}

export interface RunRecord {
  agent: string;
  routeId?: string;
  /** Set where the agent was chosen by negotiation. `agent` is empty while nobody has the task. */
  capabilities?: string[];
  resourceChanges?: { resource: string; change: string }[];
  status: string;
  attempts: number;
  output?: unknown;
  error?: ReachError;
}

/** What a user can look up. An event that no router has seen yet has only its id, status and first span. */
export interface EventRecord extends Partial<ReachEvent> {
  eventId: string;
  status: Status;
  acceptedAt: number;
  routeId?: string;
  duplicateOf?: string;
  /** The event whose executor emitted or spawned this one. */
  parentId?: string;
  replays?: number;
  error?: ReachError;
  waitingOn?: WaitingOn;
  used?: { runMs: number; toolCalls: number; tokens: number; costUsd: number };
  runs: RunRecord[];
  timeline: TimelineSpan[];
}
