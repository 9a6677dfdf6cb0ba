import type { Budget, BudgetTerms, RetryTerms } from '#budgets';
import type { ResourceNeed } from '#commons';
import type { BudgetConfig, TargetConfig } from '#config';
import { timeOfId, type EventHead, type ReachError, type Status, type TimelineSpan, type WaitingOn } from '#events';
import type { Ownership } from '#idempotency';
import type { JsonText } from '#json';
import type { Need, ResourceChange } from '#team';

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

/** An event with its plan and progress. It travels in its task until it must wait; from then on the ledger holds it. */
export interface Flow extends Accepted {
  status: Status;
  version: number;
  parked?: true;
  /** Counts replays. */
  generation?: number;
  claim?: string;
  /** Its runs' claims on resources, as the ledger has them. */
  claimIds?: string[];
  limits?: BudgetConfig;
  duplicateOf?: string;
  plans: Plan[];
  runs: Run[];
  routedAt: number;
  /** Running time along the longest path. */
  runMs?: number;
  toolCalls?: number;
  tokens?: number;
  costMicroUsd?: number;
  /** Ended spans. Open ones are derived from the runs. */
  timeline: Span[];
}

/** A matched route as it stood then, so that a change of routes never alters an event under way. */
export interface Plan extends RetryTerms {
  routeId?: string;
  debounce?: Debounce;
}

export interface Debounce {
  key: string;
  ms: number;
  maxMs?: number;
  /** When the first of the events that it has taken over from was parked. */
  since?: number;
  /** Set once the ledger has it. */
  until?: number;
}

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

export function keyOfRun(run: Run): string {
  return run.key ?? run.agent;
}

/** The source of the outside event that this one follows from. Keys' limits go by it. */
export function originOf({ event, lineage }: Accepted): string {
  return lineage?.origin ?? event.source;
}

/** Set where the outside event came through an API key with `sources`, which must not reach everybody's sessions. */
export function sessionSpaceOf({ sessionSpace, lineage }: Accepted): string | undefined {
  return sessionSpace ?? lineage?.sessionSpace;
}

/** Every agent that has or had one of its runs. */
export function agentsOfFlow({ runs }: Flow): string[] {
  return runs.flatMap(({ agent, offer }) =>
    offer?.earlier ? [...offer.earlier.map((award) => award.agent), agent] : agent,
  );
}

export function termsOf({ id, generation, limits, lineage }: Flow): BudgetTerms {
  return { id, generation, limits, inherited: lineage?.budget };
}

/** An event without a business key owns only itself. */
export function ownershipOf({ id, event, claim, windowFrom = timeOfId(id), windowMs = 0, lineage }: Flow): Ownership {
  return lineage?.spawn?.ownership ?? { key: claim ?? id, id, eventId: event.eventId, windowFrom, windowMs };
}

const PARKED_RANK = 2 ** 31;
const GENERATION_RANK = 2 ** 32;

/** Of two copies of a flow, the one with the higher rank is further on. The ledger's outranks any on the bus. */
export function rankOf({ generation = 0, parked, version }: Flow): number {
  return generation * GENERATION_RANK + (parked ? PARKED_RANK : 0) + version;
}

/** An archived flow with at least this rank has been run to its end, and not merely judged a duplicate on arrival. */
export function rankOnceRun({ generation = 0 }: Pick<Flow, 'generation'>): number {
  return generation * GENERATION_RANK + 1;
}

export function windowEndOf({ id, windowFrom = timeOfId(id), windowMs = 0 }: Flow): number {
  return windowFrom + windowMs;
}

/** Those of a flow's debounces that a later event can still take over. */
export function openDebounces({ plans, runs }: Flow): Debounce[] {
  return plans.flatMap(({ debounce }, index) =>
    debounce &&
    runs.some((run) => run.plan === index && isOpen(run)) &&
    runs.every((run) => run.plan !== index || run.epoch === 0)
      ? [debounce]
      : [],
  );
}
