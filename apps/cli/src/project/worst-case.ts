import { backoffMs, DEFAULT_DEADLINE_MS, maxAttemptsOf } from '#budgets';
import {
  declaredTool,
  nameOfTarget,
  type ExecutorInfo,
  type RouteConfig,
  type TargetConfig,
  type ToolConfig,
} from '#config';

export interface TargetCase {
  agent: string;
  /** Null where no `timeoutMs` is set, so that one attempt may use the whole deadline. */
  attemptMs: number | null;
  attempts: number;
  /** The longest call among the tools that the agent declares. A model's fallbacks share its one timeout. */
  slowestTool?: { toolId: string; timeoutMs: number; fallbacks: number };
}

export interface WorstCase {
  routeId: string;
  targets: TargetCase[];
  /** Every attempt timing out along the longest path, were there no deadline. Null where an attempt has no timeout. */
  runningMs: number | null;
  /** The pauses between attempts, with the most jitter. They are not running time. */
  backoffMs: number;
  deadlineMs: number;
  /** Running time, cut at the deadline, plus back-off. */
  worstMs: number;
  /** Every attempt gets its whole timeout before the deadline. */
  fits: boolean;
}

/** When the last target ends, if each takes what `msOf` says. Only `sync` targets hold the next order up. */
function longestPathMs(targets: readonly TargetConfig[], msOf: (target: TargetConfig) => number): number {
  let [startMs, endMs] = [0, 0];
  for (const order of [...new Set(targets.map(({ order = 1 }) => order))].sort((a, b) => a - b)) {
    const stage = targets.filter((target) => (target.order ?? 1) === order);
    endMs = Math.max(endMs, startMs + Math.max(...stage.map(msOf)));
    startMs += Math.max(0, ...stage.filter(({ mode }) => mode !== 'async').map(msOf));
  }
  return endMs;
}

function slowestTool(toolIds: readonly string[], tools: readonly ToolConfig[]): TargetCase['slowestTool'] {
  const calls = toolIds.map((toolId) => {
    const config = tools.find((tool) => tool.toolId === toolId);
    const fallbacks = config?.type === 'model' ? (config.fallbacks?.length ?? 0) : 0;
    return { toolId, timeoutMs: declaredTool(tools, toolId)?.timeoutMs ?? 0, fallbacks };
  });
  return calls.sort((a, b) => b.timeoutMs - a.timeoutMs)[0];
}

export function worstCaseOf(
  route: RouteConfig,
  tools: readonly ToolConfig[],
  executors: readonly Pick<ExecutorInfo, 'name' | 'tools'>[],
): WorstCase {
  const attempts = maxAttemptsOf(route);
  const attemptMsOf = (target: TargetConfig): number | null => target.timeoutMs ?? route.timeoutMs ?? null;
  let pausesMs = 0;
  for (let attempt = 1; attempt < attempts; attempt++) pausesMs += backoffMs(route, attempt, 1);
  const runningMs = longestPathMs(route.targets, (target) => attempts * (attemptMsOf(target) ?? Infinity));
  const waitingMs = longestPathMs(route.targets, () => pausesMs);
  const deadlineMs = route.budget?.deadlineMs ?? DEFAULT_DEADLINE_MS;
  return {
    routeId: route.routeId,
    targets: route.targets.map((target) => ({
      agent: nameOfTarget(target),
      attemptMs: attemptMsOf(target),
      attempts,
      slowestTool: slowestTool(executors.find(({ name }) => name === target.agent)?.tools ?? [], tools),
    })),
    runningMs: runningMs === Infinity ? null : runningMs,
    backoffMs: waitingMs,
    deadlineMs,
    worstMs: Math.min(runningMs, deadlineMs) + waitingMs,
    fits: runningMs <= deadlineMs,
  };
}
