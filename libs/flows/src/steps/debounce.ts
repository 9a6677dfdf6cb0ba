import { permanent } from '#events';
import type { Debounce } from '../flow.js';
import { isOpen } from '../run.js';
import { endRun, type Step } from './step.js';

/** A flow's claim to be the latest event under a debounce key. */
export interface Contender {
  step: Step;
  debounce: Debounce;
}

/** Of the contenders for one key, the one accepted last waits out the quiet time, and the others are dropped. */
export function debounce(contenders: readonly Contender[], nowMs: number): void {
  const quiet = contenders.filter(({ debounce: { until } }) => until === undefined || until > nowMs);
  const winner = quiet.reduce((latest, each) => (each.step.flow.id > latest.step.flow.id ? each : latest), quiet[0]!);
  if (!winner) return;
  const since = Math.min(...quiet.map((each) => each.debounce.since ?? nowMs));
  const { ms, maxMs = Infinity } = winner.debounce;
  winner.debounce.since = since;
  winner.debounce.until ??= Math.min(nowMs + ms, since + maxMs);
  const error = permanent(
    'DEBOUNCED',
    `Event ${winner.step.flow.event.eventId} came within ${ms} ms and took its place.`,
  );
  for (const { step, debounce: lost } of quiet.filter((each) => each !== winner)) {
    for (const run of step.flow.runs)
      if (step.flow.plans[run.plan]!.debounce === lost && isOpen(run)) endRun(step, run, 'dropped', error);
  }
}
