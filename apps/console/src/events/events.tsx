import type { JSX } from 'preact';
import type { EventRecord } from '#events';
import { query } from '../api/client.js';
import { filterIn, Filters } from '../ui/filters.js';
import { Paged } from '../ui/paged.js';
import { Heading } from '../ui/parts.js';
import type { Place } from '../ui/place.js';
import { EventTable } from './event-table.js';
import { Live } from './live.js';

const STATUSES = ['running', 'waiting', 'succeeded', 'duplicate', 'unrouted', 'dead', 'manual', 'dropped', 'cancelled'];
const FIELDS = {
  status: { label: 'Status', options: STATUSES },
  eventType: 'Type',
  agent: 'Agent',
  routeId: 'Route',
  bizKey: 'Business key',
  correlationId: 'Correlation id',
};

/** History or the live tail, under the same filters. */
export function Events({ page, params }: Place): JSX.Element {
  const isLive = page === 'tail';
  const fields = isLive ? FIELDS : { ...FIELDS, code: 'Error code' };
  const filter = filterIn(params, fields);
  return (
    <>
      <Heading title={isLive ? 'Live tail' : 'Events'} />
      <Filters page={page} params={params} fields={fields} />
      {isLive ? (
        <Live key={query(filter)} filter={query(filter)} />
      ) : (
        <Paged<EventRecord>
          path="events"
          filter={filter}
          empty={query(filter) ? 'No event matches these filters.' : 'No events yet. Send one with reach send.'}
        >
          {(records) => <EventTable records={records} />}
        </Paged>
      )}
    </>
  );
}
