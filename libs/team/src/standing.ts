import type { TrackRecord } from './types.js';

/** Fading sums of an agent's outcomes in one capability. Stored as JSON. */
export interface Standing {
  /** The time up to which the sums have faded. */
  at: number;
  tasks: number;
  successes: number;
  failedInARow: number;
  /** Of the successes. */
  runMs: number;
  costMicroUsd: number;
  ratings: number;
  score: number;
  /** The number, among the capability's awards, of its latest one. */
  turn: number;
}

export const NO_STANDING: Standing = {
  at: 0,
  tasks: 0,
  successes: 0,
  failedInARow: 0,
  runMs: 0,
  costMicroUsd: 0,
  ratings: 0,
  score: 0,
  turn: 0,
};

/** Each outcome also fades those before it, so that a busy agent's record is of its last fifty tasks or so. */
const KEPT_PER_TASK = 0.98;
/** Three, less what they have faded since. */
const ABOUT_THREE = 2.5;

function withTasksFaded(standing: Standing, kept: number): Standing {
  const { tasks, successes, runMs, costMicroUsd } = standing;
  return {
    ...standing,
    tasks: tasks * kept,
    successes: successes * kept,
    runMs: runMs * kept,
    costMicroUsd: costMicroUsd * kept,
  };
}

export function aged(standing: Standing, nowMs: number, halfLifeMs: number): Standing {
  const { at, failedInARow, ratings, score } = standing;
  const kept = 0.5 ** (Math.max(0, nowMs - at) / halfLifeMs);
  return {
    ...withTasksFaded(standing, kept),
    at: Math.max(at, nowMs),
    failedInARow: failedInARow * kept,
    ratings: ratings * kept,
    score: score * kept,
  };
}

export function withOutcome(standing: Standing, succeeded: boolean, runMs: number, costMicroUsd = 0): Standing {
  const next = withTasksFaded(standing, KEPT_PER_TASK);
  next.tasks++;
  next.costMicroUsd += costMicroUsd;
  next.failedInARow = succeeded ? 0 : next.failedInARow + 1;
  if (succeeded) {
    next.successes++;
    next.runMs += runMs;
  }
  return next;
}

/** False where an award ended through no doing of its winner's. */
export function reflectsOnAgent(status: string): boolean {
  return !['cancelled', 'duplicate', 'skipped', 'released'].includes(status);
}

export function withRating(standing: Standing, score: number): Standing {
  return { ...standing, ratings: standing.ratings * KEPT_PER_TASK + 1, score: standing.score * KEPT_PER_TASK + score };
}

/** Counts one success that never was, so that an agent with no record starts level with the best. */
export function expectedSuccess({ tasks, successes }: Standing): number {
  return (successes + 1) / (tasks + 1);
}

export function latencyOf({ successes, runMs }: Standing): number | undefined {
  return successes > 0 ? runMs / successes : undefined;
}

export function isFailing(standing: Standing): boolean {
  return expectedSuccess(standing) < 0.5 || standing.failedInARow >= ABOUT_THREE;
}

export function isNewcomer(standing: Standing): boolean {
  return standing.tasks < ABOUT_THREE && !isFailing(standing);
}

export const rounded = (value: number, digits = 3): number => Number(value.toFixed(digits));

export function trackRecordOf(standing: Standing): TrackRecord {
  const { tasks, successes, runMs, costMicroUsd, ratings, score } = standing;
  const mean = (sum: number, count: number, digits?: number): number | null =>
    count < 0.001 ? null : rounded(sum / count, digits);
  return {
    recentTasks: rounded(tasks, 2),
    successRate: mean(successes, tasks),
    latencyMs: mean(runMs, successes, 0),
    costUsd: mean(costMicroUsd / 1e6, tasks, 6),
    rating: mean(score, ratings),
    ratings: rounded(ratings, 2),
    standing: isFailing(standing) ? 'failing' : isNewcomer(standing) ? 'newcomer' : 'established',
  };
}

/** Standings by capability and agent. */
export class Standings {
  private readonly byCapability = new Map<string, Map<string, Standing>>();

  of(agent: string, capability: string): Standing {
    return this.byCapability.get(capability)?.get(agent) ?? NO_STANDING;
  }

  change(agent: string, capability: string, change: (standing: Standing) => Standing): void {
    const agents = this.byCapability.get(capability) ?? new Map<string, Standing>();
    this.byCapability.set(capability, agents.set(agent, change(this.of(agent, capability))));
  }

  /** For a task that needs several capabilities, an agent is as good as its weakest. */
  weakest(agent: string, capabilities: readonly string[]): Standing {
    const rank = (standing: Standing): number => expectedSuccess(standing) - Number(isFailing(standing));
    return capabilities.map((capability) => this.of(agent, capability)).reduce((a, b) => (rank(b) < rank(a) ? b : a));
  }

  lastTurn(capability: string): number {
    return Math.max(0, ...[...(this.byCapability.get(capability)?.values() ?? [])].map(({ turn }) => turn));
  }

  takeTurn(agent: string, capability: string): void {
    const turn = this.lastTurn(capability) + 1;
    this.change(agent, capability, (standing) => ({ ...standing, turn }));
  }
}
