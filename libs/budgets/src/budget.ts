import type { BudgetConfig } from '#config';

/** Limits on what an event and everything that follows from it may use together. */
export interface Account {
  id: string;
  maxToolCalls?: number;
  maxSubAgents?: number;
  maxEmits?: number;
  maxTokens?: number;
  maxCostUsd?: number;
}
export type AccountLimit = Exclude<keyof Account, 'id'>;

export interface Budget {
  deadlineMs: number;
  maxWaitMs: number;
  /** Per run. Unset, it depends on whether the run is a sub-agent's. */
  maxIterations?: number;
  /** Set for a sub-agent, whose limits its parent's executor chooses: the most iterations that it may be given. */
  iterationCap?: number;
  /** Levels still allowed below this event. */
  spawnDepth: Depth;
  emitDepth: Depth;
  /** The root event's account, then those of descendants that were given lower limits. Use is charged to each. */
  accounts: Account[];
}

export interface Depth {
  used: number;
  limit: number;
}

/** What an event's budget is worked out from, which is far smaller to carry than the budget itself. */
export interface BudgetTerms {
  id: string;
  /** Counts replays, each of which starts with fresh accounts. */
  generation?: number;
  limits?: BudgetConfig;
  inherited?: Budget;
}

export const DEFAULT_DEADLINE_MS = 30 * 60_000;
export const DEFAULT_MAX_WAIT_MS = 7 * 86_400_000;
const ROOT_LIMITS = { maxToolCalls: 200, maxSubAgents: 10, maxEmits: 10_000 };
const ACCOUNT_LIMITS: AccountLimit[] = ['maxToolCalls', 'maxSubAgents', 'maxEmits', 'maxTokens', 'maxCostUsd'];

export function deadlineOf({ limits, inherited }: BudgetTerms): number {
  return lower(limits?.deadlineMs, inherited?.deadlineMs) ?? DEFAULT_DEADLINE_MS;
}

export function maxWaitOf({ limits, inherited }: BudgetTerms): number {
  return lower(limits?.maxWaitMs, inherited?.maxWaitMs) ?? DEFAULT_MAX_WAIT_MS;
}

/** A root event gets its route's limits. A descendant gets what it inherits, which its own limits can only lower. */
export function budgetOf(terms: BudgetTerms): Budget {
  const { id, generation, limits, inherited } = terms;
  const own: Account = inherited ? { id } : { id, ...ROOT_LIMITS };
  for (const limit of ACCOUNT_LIMITS) if (limits?.[limit] !== undefined) own[limit] = limits[limit];
  const accounts = [...(inherited?.accounts ?? []), ...(Object.keys(own).length > 1 ? [own] : [])];
  const asked = limits?.maxIterations;
  const depth = (above: Depth | undefined, byDefault: number): Depth =>
    above
      ? { used: above.used, limit: Math.min(above.limit, above.used + (limits?.maxDepth ?? Infinity)) }
      : { used: 0, limit: limits?.maxDepth ?? byDefault };
  return {
    deadlineMs: deadlineOf(terms),
    maxWaitMs: maxWaitOf(terms),
    maxIterations: lower(asked && lower(asked, inherited?.iterationCap), inherited?.maxIterations),
    spawnDepth: depth(inherited?.spawnDepth, 3),
    emitDepth: depth(inherited?.emitDepth, 16),
    accounts: generation ? accounts.map((account) => ({ ...account, id: `${account.id}.${generation}` })) : accounts,
  };
}

/** Names an event and all its descendants, until a replay. */
export function rootAccountId({ id, generation = 0, inherited }: BudgetTerms): string {
  const rootId = inherited?.accounts[0]?.id ?? id;
  return generation ? `${rootId}.${generation}` : rootId;
}

export function maxIterationsOf({ maxIterations, spawnDepth }: Budget): number {
  return maxIterations ?? (spawnDepth.used > 0 ? 15 : 30);
}

/** What a child inherits from a parent that has `leftMs` of its deadline left. */
export function handDown(budget: Budget, depth: 'spawnDepth' | 'emitDepth', leftMs: number): Budget {
  const below = { used: budget[depth].used + 1, limit: budget[depth].limit };
  const iterationCap = depth === 'spawnDepth' ? maxIterationsOf(budget) : undefined;
  return { ...budget, deadlineMs: Math.max(0, Math.floor(leftMs)), iterationCap, [depth]: below };
}

/** An amount to take from a shared counter, all of it or none. */
export interface Charge {
  counter: string;
  amount: number;
  limit: number;
  /** The setting that the limit comes from. */
  name: string;
}

export function chargesFor({ accounts }: Budget, name: AccountLimit, amount: number): Charge[] {
  const unit = name === 'maxCostUsd' ? 1e6 : 1;
  return accounts.flatMap(({ id, [name]: limit }) =>
    limit === undefined ? [] : [{ counter: `${id}:${name}`, amount, limit: Math.round(limit * unit), name }],
  );
}

/** Model calls and `ctx.iterate()` draw on one counter per run. */
export function iterationCharge(terms: BudgetTerms, runKey: string): Charge {
  const counter = `${terms.id}.${terms.generation ?? 0}:${runKey}:iterations`;
  return { counter, amount: 1, limit: maxIterationsOf(budgetOf(terms)), name: 'maxIterations' };
}

function lower(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);
}
