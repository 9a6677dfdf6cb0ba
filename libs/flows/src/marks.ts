import { hasEnded, type EventHead } from '#events';
import { digest } from '#json';
import { openDebounces, type Flow } from './flow.js';
import { isDispatched, isOpen, type Run } from './run.js';
import { isOffered, kindOf } from './steps/offers.js';

/** Something that holds work while it is closed: `agent:NAME`, `route:ID` or `tool:ID`. */
export type GateKind = 'agent' | 'route' | 'tool';

export function gateOf(kind: GateKind, name: string): string {
  return `${kind}:${name}`;
}

export function splitGate(gate: string): [GateKind, string] {
  const colon = gate.indexOf(':');
  return [gate.slice(0, colon) as GateKind, gate.slice(colon + 1)];
}

export function holdAt(gate: string, nowMs: number): NonNullable<Run['hold']> {
  const [reason, target] = splitGate(gate);
  return { reason, target, since: nowMs, gate };
}

// eslint-disable-next-line no-control-regex
const PLAIN = /^[^\u0000-\u001f\ud800-\udfff#,]{1,200}$/;

/** Any sender's text in a form that an indexed text column can hold. Equal texts stay equal, and no others. */
export function indexKey(text: string): string {
  return PLAIN.test(text) ? text : `#${digest(text)}`;
}

/** The key of the id that its sender gave it, if one did. */
export function aliasOf({ id, event }: Flow): string | undefined {
  return event.eventId === id ? undefined : indexKey(event.eventId);
}

export const MARK = {
  gate: 'gate ',
  host: 'host ',
  watch: 'watch ',
  ancestor: 'under ',
  debounce: 'debounce ',
  /** Followed by the kind of task. */
  offer: 'offer ',
  /** Followed by the agent, the capability and the run. */
  award: 'award ',
} as const;

export function watchMark(by: 'correlationId' | 'bizKey', value: string): string {
  return `${MARK.watch}${by} ${indexKey(value)}`;
}

/** The marks of the flows that may be waiting for this event. */
export function watchMarksOf(event: EventHead): string[] {
  return (['correlationId', 'bizKey'] as const).flatMap((by) =>
    event[by] === undefined ? [] : watchMark(by, event[by]),
  );
}

/** The names under which a parked flow can be found by whatever should wake it. */
export function marksOf(flow: Flow): Set<string> {
  const marks = new Set<string>();
  if (hasEnded(flow.status)) return marks;
  for (const ancestor of flow.lineage?.ancestors ?? []) marks.add(MARK.ancestor + ancestor);
  for (const { key } of openDebounces(flow)) marks.add(MARK.debounce + key);
  for (const run of flow.runs.filter(isOpen)) {
    if (run.hold?.gate) marks.add(MARK.gate + run.hold.gate);
    if (isOffered(run)) marks.add(MARK.offer + kindOf(flow, run));
    else if (run.offer && isDispatched(run))
      marks.add(`${MARK.award}${run.agent} ${run.offer.need.capabilities[0]} ${flow.runs.indexOf(run)}`);
    if (run.host) marks.add(MARK.host + run.host);
    for (const wait of run.waits ?? []) if (wait.kind === 'event') marks.add(watchMark(wait.by, wait.value));
  }
  return marks;
}
