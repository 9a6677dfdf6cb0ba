import { timeOfId, type EventHead } from '#events';
import { spanStatusOf, type ToolReply } from '#calls';
import type { Flow, Run, Snapshot, Span } from '#flows';
import { RawJson, stringifyJson, type JsonText } from '#json';

export interface OutsideCall {
  id: string;
  agent: string;
  toolId: string;
  args: JsonText;
  /** The client's idempotency key. */
  key?: string;
  /** The client's `traceparent`. */
  trace?: string;
}

/** The record of a call that is under way: an event of its own, with one run, which no router ever sees. */
export function openRecord({ id, agent, toolId, args, key }: OutsideCall): Snapshot {
  const since = timeOfId(id);
  const event: EventHead = {
    eventId: id,
    eventType: 'TOOL_CALL',
    source: agent,
    occurredAt: since,
    priority: 'normal',
    bizKey: key,
  };
  const spans: Span[] = [{ kind: 'tool', name: toolId, agent, startedAt: since, endedAt: null }];
  const run: Run = { agent, plan: 0, order: 1, state: 'running', since, attempts: 0, epoch: 1, spans };
  return {
    flow: { id, event, status: 'running', version: 1, plans: [{}], runs: [run], routedAt: since, timeline: [] },
    payload: stringifyJson({ toolId, arguments: new RawJson(args) }),
  };
}

/** A failed call is `dropped`, not `dead`: its client has the error, and there is no executor to replay. */
export function closeRecord(
  { flow: open, payload }: Snapshot,
  { reply, body, firstId }: { reply: ToolReply; body?: JsonText; firstId: string },
  nowMs: number,
): Snapshot {
  const { error, usage, costMs } = reply;
  const { spans, ...run } = open.runs[0]!;
  const duplicateOf = reply.recorded && firstId !== open.id ? firstId : undefined;
  const state = error ? 'dropped' : duplicateOf ? 'duplicate' : 'succeeded';
  const flow: Flow = {
    ...open,
    ...usage,
    status: state,
    version: open.version + 1,
    duplicateOf,
    runMs: Math.round(costMs),
    toolCalls: 1,
    runs: [{ ...run, state, attempts: 1, output: error ? undefined : body, error }],
    timeline: [{ ...spans![0]!, endedAt: nowMs, status: spanStatusOf(reply), error, usage }],
  };
  return { flow, payload };
}
