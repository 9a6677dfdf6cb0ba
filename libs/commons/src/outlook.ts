import { partyOf, type Claim } from './claim.js';
import type { ResourceNeed } from './needs.js';
import { Occupancy } from './occupancy.js';

/** A claim that stands in a plan's way. */
export interface Conflict {
  /** The plan's resource. */
  resource: string;
  agent: string;
  eventId: string;
  state: 'held' | 'deferred';
  needs: ResourceNeed[];
  chainLength: number;
  owner: boolean;
}

const MAX_CONFLICTS = 100;

/** What a plan would meet, were it claimed now. Nothing is reserved by asking. */
export class Outlook {
  private readonly held: Occupancy;
  private readonly all: Occupancy;

  constructor(claims: readonly Claim[]) {
    const held = claims.filter(({ state }) => state === 'held');
    this.held = new Occupancy(held);
    this.all = new Occupancy([...held, ...claims.filter(({ state }) => state === 'deferred')]);
  }

  conflicts(needs: readonly ResourceNeed[]): Conflict[] {
    const found = new Map<string, Conflict>();
    for (const { resource, rival } of this.all.clashes(needs)) {
      const { claimId, agent, eventId, needs, chain, owner } = partyOf(rival);
      const state = rival.state === 'held' ? 'held' : 'deferred';
      const conflict = { resource, agent, eventId, state, needs, chainLength: chain.length, owner } as const;
      if (found.set(`${claimId} ${resource}`, conflict).size === MAX_CONFLICTS) break;
    }
    return [...found.values()];
  }

  /** The agents that hold this resource, a part of it, or something that contains it. */
  holders(resource: string): string[] {
    return [...new Set([...this.held.clashes([{ resource, mode: 'exclusive' }])].map(({ rival }) => rival.agent))];
  }

  /** How much of a resource is free, from 0 to 1. Without a capacity it is all or nothing. */
  free(resource: string, capacity?: number): number {
    if (this.held.firstClash([{ resource, mode: capacity === undefined ? 'exclusive' : 'shared' }])) return 0;
    return capacity === undefined ? 1 : Math.max(0, 1 - this.held.used(resource) / capacity);
  }
}
