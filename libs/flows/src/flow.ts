import type { BudgetTerms, RetryTerms } from '#budgets';
import type { BudgetConfig } from '#config';
import { timeOfId, type Status } from '#events';
import type { Ownership } from '#idempotency';
import type { Accepted } from './accepted.js';
import { isOpen, type Run, type Span } from './run.js';

/** An event with its plan and progress. It travels in its task until it must wait; from then on the ledger holds it. */
export interface Flow extends Accepted {
  status: Status;
  version: number;
  parked?: true;
  /** Counts replays. */
  generation?: number;
  /** The key of its dedup claim. */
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

export function keyOfRun(run: Run): string {
  return run.key ?? run.agent;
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
