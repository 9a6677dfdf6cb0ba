import { budgetExceeded, handDown } from '#budgets';
import { InvalidEventError, permanent, readEvent, readJson, type EventHead, type ReachError } from '#events';
import { originOf, rootCorrelationOf, sessionSpaceOf, type Lineage } from '#flows';
import { isJsonObject, type JsonText } from '#json';
import type { Execution } from '../execution.js';

/** What an emitted or spawned event inherits, or the stop if it would be one level too deep. */
export function lineageBelow(execution: Execution, depth: 'emitDepth' | 'spawnDepth'): Lineage | ReachError {
  const { budget, task, run, clock } = execution;
  const { id, event, lineage } = task.flow;
  if (budget[depth].used >= budget[depth].limit) {
    return budgetExceeded('loop', 'maxDepth', { ...budget[depth], stage: depth === 'emitDepth' ? 'emit' : 'spawn' });
  }
  const leftMs = budget.deadlineMs - (run.baseMs ?? 0) - clock.elapsedMs(performance.now());
  return {
    ancestors: [...(lineage?.ancestors ?? []), id],
    agents: [...(lineage?.agents ?? []), run.agent],
    rootCorrelationId: rootCorrelationOf(task.flow),
    parentId: event.eventId,
    origin: originOf(task.flow),
    sessionSpace: sessionSpaceOf(task.flow),
    budget: handDown(budget, depth, leftMs),
    platform: lineage?.platform,
    trace: execution.trace,
  };
}

/** Checks a child event as the gateway would, with its parent's correlation and priority as defaults. */
export function readChild(
  { host, task, run }: Execution,
  text: JsonText,
): { event: EventHead; payload: JsonText } | ReachError {
  const { limits } = host.platform.settings;
  const { correlationId, priority } = task.flow.event;
  try {
    const given = readJson(text, limits);
    const fields = isJsonObject(given) ? { source: `agent.${run.agent}`, correlationId, priority, ...given } : given;
    return readEvent(fields, { eventId: '', occurredAt: Date.now() }, limits);
  } catch (error) {
    if (!(error instanceof InvalidEventError)) throw error;
    return permanent(error.code, error.message, { stage: 'validate', field: error.field });
  }
}
