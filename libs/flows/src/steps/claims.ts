import type { HeldClaim } from '#commons';
import type { ReachError } from '#events';
import type { Flow } from '../flow.js';
import type { Run } from '../run.js';
import { enter, type Step } from './step.js';
import { answerWait } from './waits.js';

// A run's claims are its waits of that kind and the answers to them. `enter` drops both when the run leaves its lease
// for anything but a suspension, so that its next execution has to claim afresh, and gets a higher token.

export function holdsClaim({ answers }: Run): boolean {
  return answers?.some(({ claim }) => claim?.token !== undefined) ?? false;
}

export function answerClaim(step: Step, run: Run, key: string, decision: HeldClaim | { error: ReachError }): void {
  answerWait(step, run, { key, value: JSON.stringify(decision), claim: 'token' in decision ? decision : {} });
}

export function releaseClaim({ runs }: Flow, { run: index, token }: { run: number; token: number }): void {
  const run = runs[index];
  if (run) run.answers = run.answers?.filter(({ claim }) => claim?.token !== token);
}

/** A claimant that waits to start has no lease yet, so it is looked at now and then, and lets go if it cannot start. */
export function watchClaims(step: Step, everyMs: number, isHeldUp: (run: Run) => boolean): void {
  for (const run of step.flow.runs) {
    const claims = holdsClaim(run) || run.waits?.some(({ kind }) => kind === 'claim');
    const isStarting = claims && (run.state === 'pending' || run.state === 'queued');
    run.checkAt = isStarting && !isHeldUp(run) ? step.nowMs + everyMs : undefined;
    if (isStarting && run.checkAt === undefined) enter(step, run, 'pending');
  }
}

/** The conversation that its root event belongs to. An event that an agent emits may name any other. */
export function rootCorrelationOf({ event, lineage }: Flow): string | undefined {
  return lineage ? lineage.rootCorrelationId : event.correlationId;
}
