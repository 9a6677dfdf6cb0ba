import { retryable, type ReachError } from '#events';
import { digest } from '#json';
import type { Decision } from '#team';
import type { Flow } from '../flow.js';
import type { Offer, Run } from '../run.js';
import type { Decided } from '../input.js';
import { addSpan, endAward, leaveHold, type Step } from './step.js';

/** Errors that no retry mends, but that come of the winner's own rights or code and say nothing of the task. */
const OF_THE_AGENT = new Set([
  'TOOL_FORBIDDEN',
  'TOOL_NOT_REGISTERED',
  'TOOL_DISABLED',
  'AGENT_NOT_REGISTERED',
  'INVALID_RESULT',
]);

/** The run is on offer, and waits for a round. */
export function isOffered(run: Run): run is Run & { offer: Offer } {
  return run.hold?.reason === 'bids';
}

/** Equal for runs that have the same candidates, and so can share a round. */
export function kindOf({ event, plans }: Flow, { offer, plan, whenToolDown = 'hold' }: Run): string {
  const { need, passed = [], failed = [], unfit = [], from = '' } = offer!;
  const who = JSON.stringify([need.capabilities, passed.toSorted(), failed.toSorted(), unfit.toSorted(), from]);
  return digest(who, event.eventType, event.priority, plans[plan]!.routeId ?? '', whenToolDown);
}

/** The run that a round decided on, unless another round has done so first or it has ended meanwhile. */
export function decidedRun({ runs }: Flow, { run: index, offer }: Decided): Run | undefined {
  const run = runs[index];
  return run && isOffered(run) && run.offer.count + 1 === offer ? run : undefined;
}

/** Returns the error of the attempt if nobody is left to ask. */
export function applyDecision(step: Step, run: Run, { run: index, decision, isLast }: Decided): ReachError | undefined {
  const offer = run.offer!;
  leaveHold(step, run);
  addBids(step, decision);
  step.effects.push({ kind: 'decided', run: index, offer: ++offer.count, decision });
  if (decision.award) {
    run.agent = decision.award.agent;
    offer.award = { attempts: run.attempts, runMs: 0, costMicroUsd: 0 };
    run.error = offer.passed = undefined;
    return undefined;
  }
  const passed = decision.bids.filter(({ answer }) => answer !== 'accepted').map(({ agent }) => agent);
  offer.passed = isLast ? undefined : [...new Set([...(offer.passed ?? []), ...passed])];
  if (!isLast) return undefined;
  const refusal = offer.earlier?.findLast(({ agent }) => offer.unfit?.includes(agent))?.error;
  if (refusal && passed.length === 0) return refusal;
  const what = offer.need.capabilities.map((capability) => `"${capability}"`).join(' and ');
  const message = passed.length > 0 ? `No agent that can do ${what} accepted the task.` : `No agent can do ${what}.`;
  return retryable('NO_TAKER', message, { stage: 'bids' });
}

/** The winner is not to try again, but another agent may. */
export function anotherMayDo({ offer }: Run, { code, retryable }: ReachError): boolean {
  return !retryable && offer?.award !== undefined && OF_THE_AGENT.has(code);
}

/**
 * Offers a run again whose winner has met a closed gate. A bid cannot foresee a tool that the agent does not declare, so
 * once a winner meets one for the second time, this is false and the run must wait for the gate.
 */
export function passOn(step: Step, run: Run, gate: string): boolean {
  const { offer, agent } = run;
  if (!offer) return false;
  const isRepeat = offer.earlier?.some((award) => award.agent === agent && award.status === 'released');
  vacate(step, run, 'released');
  if (!gate.startsWith('tool:')) return true;
  offer.failed = including(offer.failed, agent);
  return !isRepeat;
}

const including = (agents: readonly string[] = [], agent: string): string[] => [...new Set([...agents, agent])];

/** Takes the run from the agent that won it, so that it is offered again. */
export function vacate(step: Step, run: Run, status: string, error?: ReachError): void {
  const { offer, agent } = run;
  if (!offer?.award) return;
  endAward(step, run, status, error);
  const attempts = Math.max(1, run.attempts - offer.award.attempts);
  (offer.earlier ??= []).push({ agent, status, attempts, error });
  if (status !== 'released') offer.failed = including(offer.failed, agent);
  if (error && anotherMayDo(run, error)) offer.unfit = including(offer.unfit, agent);
  run.agent = '';
  offer.award = undefined;
}

function addBids({ flow, nowMs }: Step, { round, tasks, startedAt, bids, award }: Decision): void {
  for (const { agent, answer, capacity: _capacity, ...bid } of bids) {
    const why = award?.agent === agent ? award.why : undefined;
    addSpan(flow, {
      kind: 'bid',
      name: agent,
      agent,
      startedAt: Math.min(startedAt, nowMs),
      endedAt: nowMs,
      status: why ? 'won' : answer,
      args: JSON.stringify({ ...bid, why, round, tasks }),
    });
  }
}
