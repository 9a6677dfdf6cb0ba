import { isOverdue, partyOf, precedence, type Claim, type Verdict } from './claim.js';
import { findDeadlocked } from './deadlock.js';
import { Occupancy, type Clash } from './occupancy.js';

const byPrecedence = (a: Claim, b: Claim): number => precedence(a, b)[0];
const isWaiting = ({ state }: Claim): boolean => state === 'asked' || state === 'deferred';

/**
 * Grants every claim that fits beside the holders and beside all that wait ahead of it, changing `state` and `passes`
 * in place. Holders are never touched. A claim that meets no other needs no verdict.
 */
export function arbitrate(claims: readonly Claim[]): Verdict[] {
  const verdicts: Verdict[] = [];
  while (new Round(claims, verdicts).play());
  return verdicts;
}

class Round {
  private readonly held: Claim[];
  private readonly waiting: Claim[];

  constructor(
    claims: readonly Claim[],
    private readonly verdicts: Verdict[],
  ) {
    this.held = claims.filter(({ state }) => state === 'held');
    this.waiting = claims.filter(isWaiting).sort(byPrecedence);
  }

  /** True if the order or the holders changed in a way that calls for another round. */
  play(): boolean {
    const underWay = new Occupancy(this.held);
    const ahead = new Occupancy(this.held);
    const winners: Claim[] = [];
    const losers: Claim[] = [];
    for (const claim of this.waiting) {
      const clash = underWay.firstClash(claim.needs) ?? ahead.firstClash(claim.needs);
      // One that must wait keeps its room, or a stream of small claims would starve a large one.
      ahead.add(claim);
      (clash ? losers : winners).push(claim);
      if (!clash || claim.state === 'deferred') continue;
      claim.state = 'deferred';
      claim.met = claim.needs.findIndex(({ resource }) => resource === clash.resource);
      this.rule('deferred', clash.rival.state === 'held' ? 'held' : precedence(claim, clash.rival)[1], claim, clash);
    }
    return this.grant(winners, losers) || this.breakDeadlock([...this.held, ...winners], losers);
  }

  /** True if a claim became overdue by it. */
  private grant(winners: readonly Claim[], losers: readonly Claim[]): boolean {
    if (winners.length === 0) return false;
    const left = new Occupancy(losers);
    const passed = new Set<Claim>();
    for (const winner of winners) {
      let next: Clash | undefined;
      for (const clash of left.clashes(winner.needs, true)) {
        const { rival } = clash;
        if (byPrecedence(winner, rival) > 0) continue;
        if (rival.place < winner.place) passed.add(rival);
        if (!next || byPrecedence(rival, next.rival) < 0) next = clash;
      }
      if (next) this.rule('granted', precedence(winner, next.rival)[1], winner, next);
      else if (winner.state === 'deferred') this.rule('granted', 'free', winner);
      winner.state = 'held';
    }
    for (const claim of passed) claim.passes++;
    return [...passed].some(isOverdue);
  }

  /** One that is only queued behind claims which wait for it goes first. One that holders block is refused. */
  private breakDeadlock(held: readonly Claim[], waiting: readonly Claim[]): boolean {
    if (waiting.length === 0) return false;
    const claim = findDeadlocked(held, waiting);
    if (!claim) return false;
    const clash = new Occupancy(held).firstClash(claim.needs);
    claim.state = clash ? 'refused' : 'held';
    this.rule(clash ? 'refused' : 'granted', 'deadlock', claim, clash);
    return true;
  }

  private rule(outcome: Verdict['outcome'], reason: Verdict['reason'], claim: Claim, clash?: Clash): void {
    const { resource } = clash ?? claim.needs[claim.met ?? 0]!;
    this.verdicts.push({ outcome, reason, resource, claim: partyOf(claim), rival: clash && partyOf(clash.rival) });
  }
}
