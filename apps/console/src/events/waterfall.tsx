import type { JSX } from 'preact';
import type { EventRecord, TimelineSpan } from '#events';
import type { Bid } from '#team';
import { duration } from '#views';
import { EventLink, Json, toneOf } from '../ui/parts.js';
import { elapsedMs } from './diagnosis.js';

interface Row {
  key: string;
  span: TimelineSpan;
  depth: number;
}

/** These happen within a run, or within the wait for bids. */
const NESTED = ['tool', 'step', 'emit', 'bid'];

function rowsOf({ eventId, timeline }: EventRecord, children: EventRecord[], base = 0): Row[] {
  return timeline.flatMap((span, index) => {
    const depth = base + Number(NESTED.includes(span.kind));
    const isFirstMention = span.eventId && timeline.find((other) => other.eventId === span.eventId) === span;
    const child = isFirstMention && children.find((one) => one.eventId === span.eventId);
    return [{ key: `${eventId} ${index}`, span, depth }, ...(child ? rowsOf(child, [], depth + 1) : [])];
  });
}

export function Waterfall({ record, offspring }: { record: EventRecord; offspring: EventRecord[] }): JSX.Element {
  const nowMs = Date.now();
  const from = record.acceptedAt;
  const total = Math.max(1, ...[record, ...offspring].map((one) => one.acceptedAt + elapsedMs(one, nowMs) - from));
  const percent = (ms: number): string => `${Math.min(100, Math.max(0, (100 * ms) / total))}%`;
  return (
    <div class="waterfall">
      <div class="span scale">
        <span />
        <span />
        <div class="axis x">
          {[0, 1, 2, 3, 4].map((quarter) => (
            <span>{duration((total * quarter) / 4)}</span>
          ))}
        </div>
      </div>
      {rowsOf(record, offspring).map(({ key, span, depth }) => {
        const { kind, name, attempt, startedAt, endedAt, error } = span;
        const ms = (endedAt ?? nowMs) - startedAt;
        return (
          <details key={key} class={`${kind} ${error ? 'failed' : ''} ${endedAt === null ? 'open' : ''}`}>
            <summary class="span">
              <span class="name" style={{ paddingLeft: `${depth}rem` }}>
                <span class="kind">{kind}</span> {name} {kind === 'run' && <small>attempt {attempt}</small>}{' '}
                {kind === 'bid' && <BidNote {...span} />}
                {error && <small class="code">{error.code}</small>}
              </span>
              <span class="took">
                {endedAt === null && <b>open</b>} {duration(ms)}
              </span>
              <span class="track">
                <i style={{ left: percent(startedAt - from), width: percent(ms) }} />
              </span>
            </summary>
            <SpanDetail span={span} />
          </details>
        );
      })}
    </div>
  );
}

function BidNote({ status = '', args }: TimelineSpan): JSX.Element {
  const { willingness } = (args ?? {}) as Partial<Bid>;
  return (
    <small>
      <b class={toneOf(status)}>{status}</b> {typeof willingness === 'number' && willingness.toFixed(3)}
    </small>
  );
}

function SpanDetail({ span }: { span: TimelineSpan }): JSX.Element {
  const { agent, status, startedAt, eventId, error, args, usage } = span;
  return (
    <div class="stack detail">
      <p class="muted">{[new Date(startedAt).toISOString(), agent, status].filter(Boolean).join(' · ')}</p>
      {eventId && (
        <p>
          Child event <EventLink id={eventId} />
        </p>
      )}
      {(error ?? args ?? usage) !== undefined && <Json value={{ error, args, usage }} />}
    </div>
  );
}
