import { Auction, type Candidate } from './auction.js';
import { preferring } from './fit.js';
import { reflectsOnAgent, rounded, Standings, withOutcome } from './standing.js';
import type { Bid, Factors, Negotiation } from './types.js';

export interface Simulated {
  weights: Factors;
  tasks: number;
  /** The share of tasks that succeeded within their attempts. */
  completionRate: number;
  firstTryRate: number;
  /** The standard deviation of the agents' busy time per slot, over its mean. 0 is even. */
  loadSpread: number;
  /** From acceptance to success. */
  meanTimeMs: number;
  awards: Record<string, number>;
}

export interface SimulationOptions {
  weights: Factors;
  maxAttempts: number;
}

interface Task {
  first: Negotiation;
  /** Each agent's latest bid for it. */
  bids: Map<string, Bid>;
  outcomes: Map<string, Outcome>;
  failedBy: string[];
}

type Outcome = NonNullable<Negotiation['outcome']>;

/** What history shows of one agent in one kind of task. */
interface Known {
  bid: Bid;
  outcomes: Outcome[];
  drawn: number;
  held: number;
}

interface Worker {
  /** When each slot is next free. */
  slots: number[];
  load: number;
  busyMs: number;
  awards: number;
}

const kindOf = ({ capabilities, eventType }: Negotiation): string => JSON.stringify([capabilities, eventType]);
const mean = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / (values.length || 1);

/**
 * Offers past tasks again at the times they came, under the router's own rules. An agent that really had a task does
 * with it what it did then; any other repeats, in turn, its outcomes in that kind of task. `history` is oldest first.
 */
export function simulate(history: readonly Negotiation[], options: SimulationOptions): Simulated {
  return new Simulation(history, options).run();
}

class Simulation {
  private readonly tasks = new Map<string, Task>();
  private readonly kinds = new Map<string, Map<string, Known>>();
  private readonly workers = new Map<string, Worker>();
  private readonly standings = new Standings();
  /** Tasks on offer, by kind and by who has failed them. */
  private readonly offered = new Map<string, Task[]>();
  /** Latest first. */
  private readonly endings: { atMs: number; end(): void }[] = [];
  private readonly done: { tookMs: number; attempts: number }[] = [];
  private nowMs = 0;

  constructor(
    history: readonly Negotiation[],
    private readonly options: SimulationOptions,
  ) {
    for (const negotiation of history) this.learn(negotiation);
  }

  run(): Simulated {
    const arrivals = [...this.tasks.values()].sort((a, b) => b.first.acceptedAt - a.first.acceptedAt);
    while (arrivals.length + this.endings.length > 0) {
      const [arrivesAt = Infinity, endsAt = Infinity] = [arrivals.at(-1)?.first.acceptedAt, this.endings.at(-1)?.atMs];
      this.nowMs = Math.min(arrivesAt, endsAt);
      if (endsAt <= arrivesAt) this.endings.pop()!.end();
      else this.offer(arrivals.pop()!);
      for (const [line, tasks] of this.offered) {
        while (tasks.length > 0 && this.place(tasks[0]!)) tasks.shift();
        if (tasks.length === 0) this.offered.delete(line);
      }
    }
    const busy = [...this.workers.values()].map(({ busyMs, slots }) => busyMs / slots.length);
    const share = (count: number): number => rounded(count / (this.tasks.size || 1));
    return {
      weights: this.options.weights,
      tasks: this.tasks.size,
      completionRate: share(this.done.length),
      firstTryRate: share(this.done.filter(({ attempts }) => attempts === 1).length),
      loadSpread: rounded(Math.sqrt(mean(busy.map((ms) => (ms - mean(busy)) ** 2))) / (mean(busy) || 1)),
      meanTimeMs: Math.round(mean(this.done.map(({ tookMs }) => tookMs))),
      awards: Object.fromEntries([...this.workers].map(([agent, { awards }]) => [agent, awards])),
    };
  }

  private learn(negotiation: Negotiation): void {
    const { eventId, run, bids, award, outcome } = negotiation;
    const name = `${run} ${negotiation.acceptedAt} ${eventId}`;
    const task = this.tasks.get(name) ?? { first: negotiation, bids: new Map(), outcomes: new Map(), failedBy: [] };
    const known = this.kinds.get(kindOf(negotiation)) ?? new Map<string, Known>();
    this.tasks.set(name, task);
    this.kinds.set(kindOf(negotiation), known);
    for (const bid of bids) {
      task.bids.set(bid.agent, bid);
      if (bid.answer !== 'accepted') continue;
      known.set(bid.agent, { outcomes: [], drawn: 0, held: 0, ...known.get(bid.agent), bid });
      if (bid.capacity > (this.workers.get(bid.agent)?.slots.length ?? 0))
        this.workers.set(bid.agent, { slots: Array<number>(bid.capacity).fill(0), load: 0, busyMs: 0, awards: 0 });
    }
    if (!award || !outcome || !reflectsOnAgent(outcome.status)) return;
    task.outcomes.set(award.agent, outcome);
    known.get(award.agent)!.outcomes.push(outcome);
  }

  private offer(task: Task): void {
    const line = JSON.stringify([kindOf(task.first), task.failedBy]);
    if (this.offered.has(line)) this.offered.get(line)!.push(task);
    else this.offered.set(line, [task]);
  }

  /** False if it must wait for room. */
  private place(task: Task): boolean {
    const { first, bids, failedBy } = task;
    const known = this.kinds.get(kindOf(first))!;
    // Nothing can be said of an agent that never finished such a task.
    const willing = [...known.keys()].filter(
      (agent) => known.get(agent)!.outcomes.length > 0 && (bids.get(agent)?.answer ?? 'accepted') === 'accepted',
    );
    if (willing.length === 0) return true;
    const candidates = preferring(willing, (agent) => !failedBy.includes(agent)).map((agent): Candidate => {
      const { slots, load } = this.workers.get(agent)!;
      return { agent, capacity: slots.length, load, held: known.get(agent)!.held };
    });
    const award = new Auction(candidates, this.standings, {
      capabilities: first.capabilities,
      weights: this.options.weights,
      waitedMs: this.nowMs - first.acceptedAt,
      isRetry: failedBy.length > 0,
    }).award(candidates, (agent) => (bids.get(agent) ?? known.get(agent)!.bid).factors);
    if (award) this.start(task, award.agent, known.get(award.agent)!);
    return award !== undefined;
  }

  private start(task: Task, agent: string, known: Known): void {
    const worker = this.workers.get(agent)!;
    const { status, runMs } = task.outcomes.get(agent) ?? known.outcomes[known.drawn++ % known.outcomes.length]!;
    const slot = worker.slots.reduce((first, freeAt, at, all) => (freeAt < all[first]! ? at : first), 0);
    const atMs = (worker.slots[slot] = Math.max(this.nowMs, worker.slots[slot]!) + Math.max(1, runMs));
    worker.busyMs += Math.max(1, runMs);
    worker.awards++;
    worker.load++;
    known.held++;
    const end = (): void => {
      worker.load--;
      known.held--;
      const succeeded = status === 'succeeded';
      for (const capability of task.first.capabilities)
        this.standings.change(agent, capability, (standing) => withOutcome(standing, succeeded, runMs));
      if (succeeded) this.done.push({ tookMs: atMs - task.first.acceptedAt, attempts: task.failedBy.length + 1 });
      else if (task.failedBy.push(agent) < this.options.maxAttempts) this.offer(task);
    };
    this.endings.splice(this.endings.findLastIndex((other) => other.atMs > atMs) + 1, 0, { atMs, end });
  }
}
