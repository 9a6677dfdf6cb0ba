import { timeOfId, type EventRecord, type RunRecord, type TimelineSpan, type WaitingOn } from '#events';
import { RawJson } from '#json';
import type { Flow } from './flow.js';
import { isOpen, type Offer, type Run, type Span } from './run.js';
import type { Snapshot } from './messages.js';
import { errorOf } from './steps/conclude.js';
import { spanOfWait } from './steps/waits.js';

/** A flow as users see it. Write it with `stringifyJson`, which copies payload and outputs unchanged. */
export function recordOf({ flow, payload }: Snapshot): EventRecord {
  const acceptedAt = timeOfId(flow.id);
  const accept: Span = {
    kind: 'accept',
    name: flow.event.eventType,
    startedAt: acceptedAt,
    endedAt: Math.max(acceptedAt, flow.routedAt),
  };
  const spans = [...flow.timeline, ...flow.runs.filter(isOpen).flatMap(openSpans)];
  return {
    ...flow.event,
    payload: new RawJson(payload) as unknown as EventRecord['payload'],
    status: flow.status,
    acceptedAt,
    routeId: flow.plans[0]?.routeId,
    duplicateOf: flow.duplicateOf,
    parentId: flow.lineage?.parentId,
    replays: flow.generation,
    error: errorOf(flow),
    waitingOn: flow.runs.filter(isOpen).map(waitingOn).find(Boolean),
    used: {
      runMs: flow.runMs ?? 0,
      toolCalls: flow.toolCalls ?? 0,
      tokens: flow.tokens ?? 0,
      costUsd: (flow.costMicroUsd ?? 0) / 1e6,
    },
    runs: flow.runs.flatMap((run) => (run.offer ? awardRecords(flow, run, run.offer) : runRecord(flow, run))),
    timeline: [accept, ...spans.sort((a, b) => a.startedAt - b.startedAt)].map(shown),
  };
}

/** All that is known of an event which is in the log and nowhere else yet. */
export function acceptedRecord(id: string): EventRecord {
  const acceptedAt = timeOfId(id);
  const timeline: TimelineSpan[] = [
    { kind: 'accept', name: 'waiting for a router', startedAt: acceptedAt, endedAt: null },
  ];
  return { eventId: id, status: 'accepted', acceptedAt, runs: [], timeline };
}

function runRecord(flow: Flow, run: Run): RunRecord {
  const underWay = isOpen(run) && run.state !== 'pending';
  return {
    agent: run.agent,
    routeId: flow.plans[run.plan]!.routeId,
    status: run.hold || run.state === 'suspended' ? 'waiting' : run.state,
    attempts: run.attempts + (underWay ? 1 : 0),
    output: run.output === undefined ? undefined : new RawJson(run.output),
    error: run.error,
  };
}

/** One entry for each award, and one with no agent while nobody has the task. */
function awardRecords(flow: Flow, run: Run, { need: { capabilities }, award, earlier = [] }: Offer): RunRecord[] {
  const last = runRecord(flow, run);
  return [
    ...earlier.map((ended) => ({ ...ended, routeId: last.routeId, capabilities })),
    { ...last, capabilities, attempts: award ? last.attempts - award.attempts : 0, resourceChanges: award?.changes },
  ];
}

function waitingOn({ hold, state, waits }: Run): WaitingOn | undefined {
  const wait = state === 'suspended' ? waits?.at(-1) : undefined;
  if (wait) return { reason: wait.kind, target: wait.target, since: wait.since, until: wait.until };
  return hold && { reason: hold.reason, target: hold.target, since: hold.since, until: hold.until };
}

function openSpans(run: Run): Span[] {
  const { agent, hold } = run;
  const open = { agent, name: agent, startedAt: run.since, endedAt: null };
  const spans = run.waits?.map((wait) => spanOfWait(run, wait, null)) ?? [];
  if (hold)
    spans.push({ ...open, kind: 'wait', name: `${hold.reason} ${hold.target ?? ''}`.trim(), startedAt: hold.since });
  if (run.state === 'queued') spans.push({ ...open, kind: 'queue' });
  if (run.state === 'running') spans.push({ ...open, kind: 'run', attempt: run.attempts + 1 }, ...(run.spans ?? []));
  return spans;
}

function shown(span: Span): TimelineSpan {
  const status = span.endedAt === null ? 'open' : span.status;
  return { ...span, status, args: span.args === undefined ? undefined : new RawJson(span.args) };
}
