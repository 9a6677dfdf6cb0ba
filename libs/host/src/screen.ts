import { budgetExceeded, maxWaitOf } from '#budgets';
import { toolEffect } from '#config';
import { permanent, retryable } from '#events';
import { gateOf, termsOf, waitLimitAt, type Result, type Task } from '#flows';
import type { Execution } from './execution.js';
import type { Agent } from './agent.js';
import type { Host } from './host.js';

/** The result of a task that should not start at all, if it is one. */
export function screen(
  { gates, platform }: Host,
  { info, toolGates }: Agent,
  { flow, run: index }: Task,
  nowMs: number,
): Result | undefined {
  const run = flow.runs[index]!;
  const limitAt = waitLimitAt(flow, run);
  // A parked flow's wait is timed by the ledger.
  if (!flow.parked && limitAt !== undefined && limitAt <= nowMs) {
    const limit = maxWaitOf(termsOf(flow));
    return {
      kind: 'failed',
      error: budgetExceeded('deadline', 'maxWaitMs', { limit, used: limit + nowMs - limitAt, stage: 'queue' }),
    };
  }
  const limit = flow.event.priority === 'low' ? platform.settings.agents[info.name]?.shedLowAfterMs : undefined;
  const used = nowMs - run.since;
  if (limit !== undefined && used > limit) {
    return {
      kind: 'dropped',
      error: permanent('SHED', `It was queued for ${used} ms, and shedLowAfterMs is ${limit}.`, {
        stage: 'queue',
        limit,
        used,
      }),
    };
  }
  if (gates.allOpen) return undefined;
  const own = [gateOf('agent', info.name), gateOf('route', flow.plans[run.plan]!.routeId ?? '')];
  const paused = [...own, ...toolGates].find((gate) => gates.isPaused(gate));
  if (paused) return { kind: 'held', gate: paused };
  const down = toolGates.find((gate) => gates.isDown(gate));
  return down === undefined ? undefined : whenToolDown(run, down);
}

/** Undefined if the target says to run all the same. */
export function whenToolDown(
  { whenToolDown = 'hold' }: Task['flow']['runs'][number],
  gate: string,
): Result | undefined {
  if (whenToolDown === 'skip')
    return { kind: 'skipped', error: retryable('CIRCUIT_OPEN', `Skipped while ${gate} is down.`) };
  return whenToolDown === 'hold' ? { kind: 'held', gate } : undefined;
}

/**
 * An earlier execution may have left a write whose outcome only a person can settle, so the journal must be asked even
 * if this one calls nothing. A backlog that merely changed hosts is asked about only for tools that the agent declares.
 */
export function mayHideUnknownWrite({ mayHavePast, run, agent, host }: Execution): boolean {
  if (!mayHavePast) return false;
  const atRisk = host.platform.project.tools.filter(
    (tool) => toolEffect(tool) === 'write' && tool.idempotency === undefined,
  );
  return atRisk.some(({ toolId }) => run.epoch > 1 || agent.toolGates.includes(gateOf('tool', toolId)));
}
