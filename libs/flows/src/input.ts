import type { RouteConfig } from '#config';
import type { ReachError, Usage } from '#events';
import type { JsonText } from '#json';
import type { Decision, ResourceChange } from '#team';
import type { Answer, Span, Wait } from './run.js';

/** How one execution ended. */
export type Result =
  | { kind: 'succeeded'; output?: JsonText; changes?: ResourceChange[] }
  /** `manual` sends it to a person whatever the level. */
  | { kind: 'failed'; error: ReachError; manual?: true }
  | { kind: 'suspended'; waits: Wait[] }
  | { kind: 'held'; gate: string }
  /** Given back through no fault of the agent's. `suspect` counts it towards the limit on recoveries. */
  | { kind: 'released'; suspect?: true }
  | { kind: 'duplicate'; of: string }
  | { kind: 'skipped' | 'dropped' | 'cancelled'; error?: ReachError };

/** Names one execution's claim on a run. */
export interface Dispatch {
  run: number;
  epoch: number;
  host: string;
}

export interface Outcome extends Dispatch, Partial<Usage> {
  kind: 'outcome';
  result: Result;
  startedAt: number;
  endedAt: number;
  runMs: number;
  spans?: Span[];
  toolCalls?: number;
  iterations?: number;
  /** With this, one more run of the agent's may be handed over to the host. */
  ticket?: number;
}

export interface Lease extends Dispatch {
  kind: 'lease';
  startedAt: number;
  spans?: Span[];
  /** The host will not start until it is told to. */
  ask?: true;
}

export interface Decided {
  kind: 'decided';
  run: number;
  /** Which of the run's offers it answers, from 1. */
  offer: number;
  decision: Decision;
  /** Every candidate has now been asked. */
  isLast: boolean;
}

/** Everything that can happen to a flow. Any of them may come late, twice or out of order. */
export type Input =
  | { kind: 'admit' }
  | Outcome
  | Lease
  | Decided
  /** The agent has no host left to start what it has won. */
  | { kind: 'absent'; agent: string }
  /** Time has passed, or something that it waits for may have happened. */
  | { kind: 'tick' }
  | { kind: 'open'; gate: string }
  | { kind: 'recover'; host: string }
  | { kind: 'answer'; run: number; answer: Answer; runMs?: number; duplicateOf?: string }
  | { kind: 'release'; run: number; token: number }
  | { kind: 'cancel' }
  /** `routes` are today's versions of its routes, whose timeouts, retries and budget the replay takes. */
  | { kind: 'replay'; routes?: RouteConfig[]; accept?: true; payload?: JsonText }
  | { kind: 'discard' };
