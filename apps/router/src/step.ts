import type { Settings } from '#config';
import type { Flow, Step } from '#flows';
import { log } from '#support';
import { traceIdOf } from '#telemetry';

export function stepOf(flow: Flow, nowMs: number, { maxRetryAfterMs }: Settings): Step {
  return { flow, nowMs, random: Math.random(), maxRetryAfterMs, effects: [] };
}

/** Logs the endings that an operator would want to hear of. */
export function logEnding({ status, event, runs, error, trace }: Flow): void {
  if (status !== 'dead' && status !== 'manual' && status !== 'dropped') return;
  const run = runs.find(({ state }) => state === status);
  if (run?.error?.code === 'DEBOUNCED') return;
  const { eventId, correlationId } = event;
  log.warn(
    { eventId, correlationId, traceId: traceIdOf(trace), agent: run?.agent, code: (run?.error ?? error)?.code },
    `An event ended as ${status}`,
  );
}
