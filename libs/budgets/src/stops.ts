import { permanent, retryable, type ReachError } from '#events';
import type { Charge } from './budget.js';

/** The input guard ends a run at this many invalid calls in a row. */
export const MAX_INVALID_CALLS = 2;

export function budgetExceeded(
  layer: 'input' | 'loop' | 'deadline',
  budget: string,
  { limit, used, ...where }: { limit: number; used: number; stage: string; toolId?: string },
): ReachError {
  const at = where.toolId ? `at a call to ${where.toolId}` : `at the ${where.stage} stage`;
  const message = `Stopped ${at}: ${budget} is ${limit}, and ${used} is used.`;
  return permanent('BUDGET_EXCEEDED', message, { layer, budget, limit, used, ...where });
}

export function chargeRefused(charge: Charge, used: number, where: { stage: string; toolId?: string }): ReachError {
  const unit = charge.name === 'maxCostUsd' ? 1e6 : 1;
  const error = budgetExceeded('loop', charge.name, { limit: charge.limit / unit, used: used / unit, ...where });
  if (charge.amount > 1) error.message += ` The call could use ${charge.amount / unit} more.`;
  return error;
}

/** The nearer of the attempt's timeout and the event's deadline. */
export interface TimeLimit {
  budget: 'timeoutMs' | 'deadlineMs';
  limit: number;
  leftMs: number;
}

export function timeLimit(
  attempt: { timeoutMs?: number; usedMs: number },
  event: { deadlineMs: number; usedMs: number },
): TimeLimit {
  const leftMs = event.deadlineMs - event.usedMs;
  return attempt.timeoutMs !== undefined && attempt.timeoutMs - attempt.usedMs < leftMs
    ? { budget: 'timeoutMs', limit: attempt.timeoutMs, leftMs: attempt.timeoutMs - attempt.usedMs }
    : { budget: 'deadlineMs', limit: event.deadlineMs, leftMs };
}

/** A new attempt gets a new timeout, so that one is worth a retry; the deadline is not. */
export function outOfTime({ budget, limit, leftMs }: TimeLimit, where: { stage: string; toolId?: string }): ReachError {
  const details = { limit, used: Math.round(limit - leftMs), ...where };
  if (budget === 'deadlineMs') return budgetExceeded('deadline', budget, details);
  const message = `The attempt ran for ${details.used} ms of its ${limit} ms.`;
  return retryable('TIMEOUT', message, { layer: 'timeout', budget, ...details });
}

/** A write cut short has an unknown outcome, so it starts only if its whole timeout fits. */
export function writeDoesNotFit(time: TimeLimit, toolId: string, timeoutMs: number): ReachError | undefined {
  if (timeoutMs <= time.leftMs) return undefined;
  const error = outOfTime(time, { stage: 'admit', toolId });
  error.message = `${toolId} was not sent: its timeout of ${timeoutMs} ms does not fit in the ${Math.max(0, Math.round(time.leftMs))} ms left of ${time.budget} (${time.limit}).`;
  return error;
}

/** A call whose timeout was cut to what was left above it, and that ran out, was stopped by that limit. */
export function blameLimit(error: ReachError, time: TimeLimit, timeoutMs: number): ReachError {
  if (error.code !== 'TIMEOUT' || error.budget !== 'timeoutMs' || timeoutMs <= time.leftMs) return error;
  return outOfTime({ ...time, leftMs: 0 }, { stage: error.stage ?? 'request', toolId: error.toolId });
}
