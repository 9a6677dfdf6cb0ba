import { willingnessOf } from './fit.js';
import {
  expectedSuccess,
  isFailing,
  isNewcomer,
  latencyOf,
  rounded,
  type Standing,
  type Standings,
} from './standing.js';
import type { Award, Bid, Factors } from './types.js';

/** An agent that could take a task. Awards raise its `load` and `held`. */
export interface Candidate {
  agent: string;
  capacity: number;
  /** All its work, queued or running. */
  load: number;
  /** Its open awards in this capability. */
  held: number;
}

/** The factors that depend on the task. */
export type Fit = (agent: string) => Pick<Factors, 'match' | 'resources'>;

export interface Terms {
  capabilities: readonly string[];
  weights: Factors;
  /** By the oldest of the tasks. */
  waitedMs: number;
  /** A task that has failed once is not risked on a trial. */
  isRetry: boolean;
}

/**
 * Beside the task that it runs, each slot has about this much work in hand, so that it does not idle through a round.
 * The rest stays on offer, for whoever is free first.
 */
const IN_HAND = { ms: 1000, least: 1, most: 7 };
const NEWCOMER_EVERY = 10;
const TRIAL_EVERY = 25;
const PROVEN_AFTER = 10;
/** Willingness this close, as a share of the weights' sum, is a tie. */
const TIE = 0.005;

/** Decides who is invited to like tasks, and who wins each. */
export class Auction<Bidder extends Candidate = Candidate> {
  /** Failing agents, unless there are no others. */
  private readonly onTrial: readonly Candidate[];

  constructor(
    readonly candidates: readonly Bidder[],
    private readonly standings: Standings,
    private readonly terms: Terms,
  ) {
    const failing = candidates.filter(({ agent }) => isFailing(this.standingOf(agent)));
    this.onTrial = failing.length < candidates.length ? failing : [];
  }

  /** How many more of these tasks it may be given now. */
  roomOf(candidate: Candidate): number {
    const { agent, capacity, load, held } = candidate;
    const standing = this.standingOf(agent);
    const inHand = Math.floor(IN_HAND.ms / (latencyOf(standing) ?? Infinity));
    const room = (1 + Math.min(Math.max(inHand, IN_HAND.least), IN_HAND.most)) * capacity - load;
    if (!this.candidates.includes(candidate as Bidder)) return 0;
    if (this.onTrial.includes(candidate)) return room > 0 && held === 0 && this.isTrialDue() ? 1 : 0;
    const { successes } = standing;
    // Trust grows with each success, so that a burst is not handed to an agent which turns out to be broken. It also
    // doubles each second that tasks wait, or long tasks would leave most slots empty.
    const trusted = successes >= PROVEN_AFTER ? Infinity : (2 + 2 * successes) * 2 ** (this.terms.waitedMs / 1000);
    return Math.max(0, Math.floor(Math.min(room, trusted - held)));
  }

  /** Those with room who are likeliest to win, after any whose turn it is. */
  shortlist(fit: Fit, max: number): Bidder[] {
    const listed: Bidder[] = [];
    for (let left = this.candidates.filter((one) => this.roomOf(one) > 0); left.length > 0 && listed.length < max;) {
      const next = (listed.length === 0 ? this.due(left)?.candidate : undefined) ?? this.best(left, fit);
      listed.push(next);
      left = left.filter((one) => one !== next);
    }
    return listed;
  }

  score({ agent, capacity, load }: Candidate, fit: Fit): Pick<Bid, 'willingness' | 'factors' | 'capacity'> {
    const { match, resources } = fit(agent);
    const factors = {
      match: rounded(match),
      load: rounded(1 - load / capacity),
      success: rounded(expectedSuccess(this.standingOf(agent))),
      resources: rounded(resources),
    };
    return { willingness: rounded(willingnessOf(factors, this.terms.weights), 6), factors, capacity };
  }

  /** Gives one task to one of those who accepted it, if any of them has room. */
  award(accepting: readonly Bidder[], fit: Fit): Award | undefined {
    const able = accepting.filter((candidate) => this.roomOf(candidate) > 0);
    if (able.length === 0) return undefined;
    const { candidate, why } = this.due(able) ?? { candidate: this.best(able, fit), why: 'best' as const };
    candidate.load++;
    candidate.held++;
    this.standings.takeTurn(candidate.agent, this.terms.capabilities[0]!);
    return { agent: candidate.agent, why };
  }

  private due(able: readonly Bidder[]): { candidate: Bidder; why: Award['why'] } | undefined {
    const trials = able.filter((candidate) => this.onTrial.includes(candidate));
    if (trials.length > 0) return { candidate: this.longestPassedOver(trials), why: 'trial' };
    const newcomers = able.filter(({ agent }) => isNewcomer(this.standingOf(agent)));
    if (newcomers.length === 0 || this.turnsSince(newcomers) < NEWCOMER_EVERY) return undefined;
    return { candidate: this.longestPassedOver(newcomers), why: 'newcomer' };
  }

  private best(able: readonly Bidder[], fit: Fit): Bidder {
    const scores = able.map((candidate) => this.score(candidate, fit).willingness);
    const margin = TIE * willingnessOf({ match: 1, load: 1, success: 1, resources: 1 }, this.terms.weights);
    const least = Math.max(...scores) - margin;
    return this.longestPassedOver(able.filter((_candidate, index) => scores[index]! >= least));
  }

  private isTrialDue(): boolean {
    return !this.terms.isRetry && this.turnsSince(this.onTrial) >= TRIAL_EVERY;
  }

  /** What number the next award has, counted from the last that any of these won. */
  private turnsSince(some: readonly Candidate[]): number {
    return this.standings.lastTurn(this.terms.capabilities[0]!) + 1 - Math.max(...some.map((one) => this.turnOf(one)));
  }

  private longestPassedOver(some: readonly Bidder[]): Bidder {
    return some.reduce((a, b) => (this.turnOf(b) < this.turnOf(a) ? b : a));
  }

  private standingOf(agent: string): Standing {
    return this.standings.weakest(agent, this.terms.capabilities);
  }

  private turnOf({ agent }: Candidate): number {
    return this.standings.of(agent, this.terms.capabilities[0]!).turn;
  }
}
