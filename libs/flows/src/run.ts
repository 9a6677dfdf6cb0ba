import type { ResourceNeed } from '#commons';
import type { TargetConfig } from '#config';
import type { ReachError, TimelineSpan, WaitingOn } from '#events';
import type { JsonText } from '#json';
import type { Need, ResourceChange } from '#team';

export type Span = Omit<TimelineSpan, 'args'> & { args?: JsonText };

export type OpenState = 'pending' | 'queued' | 'running' | 'suspended';
export type EndState = 'succeeded' | 'skipped' | 'duplicate' | 'dead' | 'manual' | 'dropped' | 'cancelled';

/** One target of one route. */
export interface Run extends Pick<TargetConfig, 'timeoutMs' | 'whenToolDown'> {
  /** Empty while a run with an `offer` has no winner. */
  agent: string;
  offer?: Offer;
  /** Set where the agent is a target more than once, or may change. See `keyOfRun`. */
  key?: string;
  plan: number;
  order: number;
  async?: true;
  state: OpenState | EndState;
  /** When it entered this state. */
  since: number;
  /** Attempts that have ended. */
  attempts: number;
  /** Counts dispatches. A host or call with an older one is refused. */
  epoch: number;
  /** Why a pending run is not dispatched although its stage is reached. */
  hold?: WaitingOn & { gate?: string };
  lanes?: Lane[];
  /** The host that holds its lease. */
  host?: string;
  /** Until the host that it was handed over to has spoken of it. */
  handedOver?: { ticket: number; againAt: number };
  /** What the execution under way has done so far. */
  spans?: Span[];
  waits?: OpenWait[];
  /** In the order in which they came, which a later execution must see again. */
  answers?: Answer[];
  /** When to see again whether it can start, while it holds a claim and no lease. */
  checkAt?: number;
  /** Sub-agents to replay rather than launch, by wait key. */
  respawn?: Record<string, string>;
  /** Running time of this attempt before its last suspension. */
  attemptMs?: number;
  /** The flow's `runMs` when it was dispatched. */
  baseMs?: number;
  waitedMs?: number;
  iterations?: number;
  recoveries?: number;
  output?: JsonText;
  error?: ReachError;
}

/** What a run has in place of a fixed agent. Its winners share one journal, so none repeats another's write. */
export interface Offer {
  need: Need;
  /** The rounds that have decided on it. */
  count: number;
  /** The agent that delegated it, which is no candidate. */
  from?: string;
  /** Those who have declined or kept silent in this attempt. */
  passed?: string[];
  /** Those who have won it and not got it done. They are asked last. */
  failed?: string[];
  /** Those among them who cannot do it, however often they try. */
  unfit?: string[];
  /** The present winner's. `attempts` are those that the run had used before. */
  award?: { attempts: number; runMs: number; costMicroUsd: number; changes?: ResourceChange[]; ended?: true };
  earlier?: { agent: string; status: string; attempts: number; error?: ReachError }[];
}

/** A queue in the ledger, of which only the first `width` runs may go. */
export interface Lane {
  key: string;
  width: number;
  /** Its place, while it is in the queue. */
  place?: number;
}

export type Wait = { key: string; target?: string } & (
  | { kind: 'sleep'; ms: number }
  /** A turn at a tool or agent that is far over its rate. It has no answer: the run simply asks again. */
  | { kind: 'tool' | 'agent'; ms: number }
  | { kind: 'event'; ms?: number; match: JsonText; by: 'correlationId' | 'bizKey'; value: string }
  | { kind: 'confirmation'; id: string }
  | { kind: 'claim'; needs: ResourceNeed[] }
  /** `launch` is the child's message, dropped once it is sent. */
  | { kind: 'spawn'; id: string; launch?: string }
);

export type OpenWait = Wait & { since: number; until?: number; baseMs?: number };

export interface Answer {
  key: string;
  value: JsonText;
  /** The event that it came from, which no other wait of the run may take. */
  from?: string;
  /** It is a failure that a replay may mend. */
  failed?: true;
  /** It answers a claim, which the run holds if there is a token. */
  claim?: { token?: number };
}

export function isOpen({ state }: Run): boolean {
  return state === 'pending' || isDispatchedState(state) || state === 'suspended';
}

export function isDispatched({ state }: Run): boolean {
  return isDispatchedState(state);
}

function isDispatchedState(state: Run['state']): boolean {
  return state === 'queued' || state === 'running';
}
