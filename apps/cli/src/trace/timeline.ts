import type { EventRecord, ReachError, RunRecord, TimelineSpan, WaitingOn } from '#events';
import { counted, duration } from '#views';
import { align } from '../terminal/table.js';
import { brief, clip, time } from '../terminal/text.js';
import type { Family } from './family.js';

const WITHIN_A_RUN: TimelineSpan['kind'][] = ['tool', 'step', 'emit'];

const joined = (parts: unknown[], separator = '  '): string => parts.filter(Boolean).join(separator);
const indented = (lines: string[]): string[] => lines.map((line) => line && `  ${line}`);
const errorText = (error: ReachError | undefined): string | undefined => error && `${error.code}: ${error.message}`;

function waitingText({ reason, target, since, until }: WaitingOn, nowMs: number): string {
  return joined([reason, target, `for ${duration(Math.max(0, nowMs - since))}`, until && `until ${time(until)}`], ' ');
}

function usedText({ runMs, toolCalls, tokens, costUsd }: NonNullable<EventRecord['used']>): string {
  const parts = [
    toolCalls && counted(toolCalls, 'tool call'),
    tokens && counted(tokens, 'token'),
    costUsd && `$${costUsd}`,
  ];
  return joined([runMs && `${duration(runMs)} running`, ...parts], ', ');
}

function facts(record: EventRecord, nowMs: number): string[] {
  const { priority, payload, waitingOn, used } = record;
  const values = {
    accepted: time(record.acceptedAt),
    source: record.source,
    route: record.routeId,
    priority: priority !== 'normal' && priority,
    bizKey: record.bizKey,
    correlationId: record.correlationId,
    orderKey: record.orderKey,
    parent: record.parentId,
    'duplicate of': record.duplicateOf,
    replays: record.replays,
    payload: payload && brief(payload, 200),
    used: used && usedText(used),
    'waiting on': waitingOn && waitingText(waitingOn, nowMs),
    error: errorText(record.error),
  };
  return align(Object.entries(values).flatMap(([label, value]) => (value ? [[label, value]] : [])));
}

function spanCells(span: TimelineSpan, originMs: number, nowMs: number): string[] {
  const { kind, name, attempt, startedAt, endedAt, args, usage } = span;
  const details = [
    attempt && attempt > 1 && `attempt ${attempt}`,
    args !== undefined && brief(args),
    span.eventId && `-> ${span.eventId}`,
    usage && counted(usage.tokens, 'token'),
    clip(errorText(span.error) ?? '', 200),
  ];
  return [
    `+${duration(Math.max(0, startedAt - originMs))}`,
    `${WITHIN_A_RUN.includes(kind) ? '  ' : ''}${kind} ${clip(name, 60)}`,
    duration(Math.max(0, (endedAt ?? nowMs) - startedAt)),
    endedAt === null ? 'OPEN' : (span.status ?? ''),
    joined(details),
  ];
}

function runCells({ agent, status, attempts, output, error }: RunRecord): string[] {
  const result = output === undefined ? clip(errorText(error) ?? '', 200) : brief(output, 200);
  return [`agent ${agent}`, status, counted(attempts, 'attempt'), result];
}

/** An event, its spans and its runs, then each child further in. Every time counts from the first event's acceptance. */
export function timelineOf(family: Family, nowMs = Date.now(), originMs = family.acceptedAt): string[] {
  const sections = [
    facts(family, nowMs),
    align(family.timeline.map((span) => spanCells(span, originMs, nowMs))),
    align(family.runs.map(runCells)),
    ...family.children.map((child) => timelineOf(child, nowMs, originMs)),
    family.omitted ? [`and ${counted(family.omitted, 'more event')}; "reach trace --limit" shows more`] : [],
  ];
  return [
    joined([family.eventType, family.eventId, family.status]),
    ...indented(sections.flatMap((lines, at) => (at > 0 && lines.length > 0 ? ['', ...lines] : lines))),
  ];
}
