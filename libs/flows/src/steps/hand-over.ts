import type { Outcome } from '../input.js';
import type { Run } from '../run.js';
import { holdsClaim } from './claims.js';
import { applyLease, currentRun } from './outcome.js';
import type { Step } from './step.js';

// A run in a lane must have its lease before it starts, which costs two hops and a transaction. So a host that ends one
// may send a ticket with the outcome, and the next is then leased to it at once and handed over.

/** A host keeps a ticket this long. */
export const TICKET_LIFE_MS = 5000;
/** An older one would likely expire on its way back. */
export const TICKET_FRESH_MS = 1000;

/** The tickets that came with one batch of outcomes. */
export class Tickets {
  private readonly byAgent = new Map<string, { host: string; ticket: number }[]>();

  /** Call it before the outcome is applied. Only the host that has a run of the agent's may ask for the next. */
  collect({ flow, nowMs }: Step, outcome: Outcome): void {
    const { host, ticket, endedAt } = outcome;
    const run = currentRun(flow, outcome);
    const agent = run?.host === host ? run.agent : undefined;
    if (!agent || ticket === undefined || nowMs - endedAt > TICKET_FRESH_MS) return;
    if (!this.byAgent.get(agent)?.push({ host, ticket })) this.byAgent.set(agent, [{ host, ticket }]);
  }

  /** Turns the step's dispatches into hand-overs, as far as the tickets go. Call it after `advance`. */
  spend(step: Step): void {
    for (const [at, effect] of step.effects.entries()) {
      if (effect.kind !== 'dispatch') continue;
      const run = step.flow.runs[effect.run]!;
      const found = run.lanes && !run.offer && !holdsClaim(run) && this.byAgent.get(run.agent)?.pop();
      if (!found) continue;
      applyLease(step, { kind: 'lease', run: effect.run, epoch: run.epoch, host: found.host, startedAt: step.nowMs });
      run.handedOver = { ticket: found.ticket, againAt: step.nowMs + TICKET_LIFE_MS };
      step.effects[at] = { kind: 'hand-over', run: effect.run };
    }
  }
}

/** A hand-over may be lost. A host that is told again, and does not have the run, gives it back. */
export function handOverAgain(step: Step, run: Run): void {
  if (!run.handedOver || run.handedOver.againAt > step.nowMs) return;
  run.handedOver.againAt = step.nowMs + TICKET_LIFE_MS;
  step.effects.push({ kind: 'hand-over', run: step.flow.runs.indexOf(run) });
}
