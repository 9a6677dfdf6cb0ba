import type { ResourceNeed } from './needs.js';

/** What is said of a claim wherever it is shown. */
export interface Party {
  claimId: string;
  agent: string;
  /** As users see it. */
  eventId: string;
  needs: ResourceNeed[];
  /** The prior events that the platform vouches for, oldest first. */
  chain: string[];
  /** Its agent owns one of the resources. */
  owner: boolean;
}

/** One run's request for resources, which it gets all together or not at all. Unrelated to the dedup `Claim` of hot state. */
export interface Claim extends Party {
  /** It is `asked` only until it is first judged. */
  state: 'asked' | 'deferred' | 'held' | 'refused';
  /** The order of arrival. */
  place: number;
  /** How often later claims have gone ahead of it. */
  passes: number;
  /** The index of the need over which it was deferred. */
  met?: number;
  /** The event's own id, and the run's index in it. */
  id: string;
  run: number;
  /** The events whose runs may be waiting for this one, as for a sub-agent. */
  awaitedBy: string[];
  /** Each need's resource with masked values hidden, where there is a mask. */
  shown?: string[];
}

/** A claim that has been passed this often is overdue: nothing later goes ahead of it again. */
export const MAX_PASSES = 3;

export type Ground = 'overdue' | 'chain' | 'owner' | 'earlier';

export interface Verdict {
  outcome: 'granted' | 'deferred' | 'refused';
  /** `held`: the rival's work is under way. `free`: no rival is left. `deadlock`: waiting could never end. */
  reason: Ground | 'held' | 'free' | 'deadlock';
  resource: string;
  claim: Party;
  rival?: Party;
}

export const isOverdue = ({ passes }: Claim): boolean => passes >= MAX_PASSES;

/** Negative if `a` goes first, and why. */
export function precedence(a: Claim, b: Claim): [order: number, ground: Ground] {
  if (isOverdue(a) !== isOverdue(b)) return [isOverdue(a) ? -1 : 1, 'overdue'];
  if (isOverdue(a)) return [a.place - b.place, 'overdue'];
  if (a.chain.length !== b.chain.length) return [b.chain.length - a.chain.length, 'chain'];
  if (a.owner !== b.owner) return [a.owner ? -1 : 1, 'owner'];
  return [a.place - b.place, 'earlier'];
}

export function shownResource({ needs, shown }: Claim, resource: string): string {
  return shown?.[needs.findIndex((need) => need.resource === resource)] ?? resource;
}

export function partyOf({ claimId, agent, eventId, needs, shown, chain, owner }: Claim): Party {
  const shownNeeds = needs.map((need, index) => ({ ...need, resource: shown?.[index] ?? need.resource }));
  return { claimId, agent, eventId, needs: shownNeeds, chain, owner };
}
