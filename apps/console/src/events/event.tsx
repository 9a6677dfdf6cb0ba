import type { ComponentChildren, JSX } from 'preact';
import type { EventRecord } from '#events';
import { counted } from '#views';
import { call, post } from '../api/client.js';
import { useGet, useLoad } from '../api/load.js';
import { Remedies } from '../operate/remedies.js';
import { Action } from '../ui/action.js';
import { Facts } from '../ui/figures.js';
import { moment } from '../ui/format.js';
import { Badge, Card, EventLink, Heading, Json, Loaded, toneOf } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';
import { Budget } from './budget.js';
import { diagnose } from './diagnosis.js';
import { Waterfall } from './waterfall.js';

const CHILDREN_DRAWN = 10;
const UNDER_WAY = ['accepted', 'running', 'waiting'];
const PAGE_OF_WAIT: Record<string, string> = {
  confirmation: 'confirmations',
  tool: 'tools',
  agent: 'agents',
  route: 'routes',
  bids: 'team/directory',
  claim: 'team/claims',
};

export const eventPath = (id: string): string => `events/${encodeURIComponent(id)}`;

export function EventPage({ params: { id = '' } }: Place): JSX.Element {
  const record = useGet<EventRecord>(eventPath(id), 2000);
  return <Loaded from={record}>{(data) => <Event key={id} record={data} />}</Loaded>;
}

function Event({ record }: { record: EventRecord }): JSX.Element {
  const { eventId, eventType, status, timeline, waitingOn, duplicateOf } = record;
  const { sentence, advice } = diagnose(record, Date.now());
  const childIds = [...new Set(timeline.flatMap((span) => span.eventId ?? []))].slice(0, CHILDREN_DRAWN);
  const offspring = useLoad(
    childIds.join(),
    (signal) => Promise.all(childIds.map((id) => call<EventRecord>(eventPath(id), { signal }))),
    5000,
  );
  const waitPage = waitingOn && PAGE_OF_WAIT[waitingOn.reason];
  return (
    <>
      <Heading title={eventType ?? 'Event'} note={<span class="mono">{eventId}</span>}>
        <Remedies status={status} selection={{ eventIds: [eventId] }} count={1} />
        {UNDER_WAY.includes(status) && (
          <Action
            label="Cancel event"
            tone="danger"
            question="Cancel this event and those that follow from it?"
            run={() => post(`${eventPath(eventId)}/cancel`).then(() => 'Cancelled.')}
          />
        )}
      </Heading>
      <section class={`notice diagnosis ${toneOf(status)}`} aria-label="State">
        <h2>{sentence}</h2>
        <p>
          {advice} {waitPage && <a href={linkTo(waitPage)}>Go to {waitPage.split('/').at(-1)}</a>}
          {duplicateOf && (
            <>
              The original is <EventLink id={duplicateOf} />.
            </>
          )}
        </p>
      </section>
      <EventFacts record={record} />
      <Card
        title="Timeline"
        aside={
          <>
            {timeline.some(({ kind }) => kind === 'bid') && (
              <a href={linkTo('team/negotiations', { eventId })}>Compare the bids</a>
            )}
            {counted(timeline.length, 'span')}
          </>
        }
      >
        <Waterfall record={record} offspring={offspring.data ?? []} />
      </Card>
      <div class="halves">
        <div class="stack">
          <Budget used={record.used} routeId={record.routeId} />
          <Card title="Payload">
            {record.payload ? <Json value={record.payload} /> : <p class="muted">Not known until it is routed.</p>}
          </Card>
        </div>
        <Card title="Runs">
          {record.runs.length === 0 && <p class="muted">No agent has run for it.</p>}
          {record.runs.map(({ agent, status, attempts, output, error }) => (
            <div class="stack">
              <p class="row">
                <b>{agent || 'No agent'}</b> <Badge status={status} />{' '}
                <span class="muted">{counted(attempts, 'attempt')}</span>
              </p>
              {(error ?? output) !== undefined && <Json value={error ?? output} />}
            </div>
          ))}
        </Card>
      </div>
    </>
  );
}

function EventFacts({ record }: { record: EventRecord }): JSX.Element {
  const alike = (field: 'bizKey' | 'correlationId' | 'routeId'): ComponentChildren =>
    record[field] && <a href={linkTo('events', { [field]: record[field] })}>{record[field]}</a>;
  const facts: Record<string, ComponentChildren> = {
    Status: <Badge status={record.status} />,
    Accepted: moment(record.acceptedAt),
    Source: record.source,
    Route: alike('routeId'),
    'Business key': alike('bizKey'),
    'Correlation id': alike('correlationId'),
    'Order key': record.orderKey,
    Parent: record.parentId && <EventLink id={record.parentId} />,
    Causes: record.parentId && <a href={linkTo('team/chain', { id: record.eventId })}>Chain</a>,
    Replays: record.replays,
  };
  return <Facts of={facts} />;
}
