import type { JSX } from 'preact';
import type { EventRecord } from '#events';
import { query } from '../api/client.js';
import { reloadAll } from '../api/load.js';
import { withFields } from '../ui/action.js';
import { Paged } from '../ui/paged.js';
import { Heading } from '../ui/parts.js';
import { go, type Place } from '../ui/place.js';
import { EventTable } from './event-table.js';
import { Live } from './live.js';

const STATUSES = ['running', 'waiting', 'succeeded', 'duplicate', 'unrouted', 'dead', 'manual', 'dropped', 'cancelled'];
const FIELDS = {
  eventType: 'Type',
  agent: 'Agent',
  routeId: 'Route',
  bizKey: 'Business key',
  correlationId: 'Correlation id',
};

/** History or the live tail, under the same filters. */
export function Events({ page, params }: Place): JSX.Element {
  const isLive = page === 'tail';
  const fields = Object.entries(isLive ? FIELDS : { ...FIELDS, code: 'Error code' });
  const filter = Object.fromEntries(['status', ...fields.map(([name]) => name)].map((name) => [name, params[name]]));
  return (
    <>
      <Heading title={isLive ? 'Live tail' : 'Events'} />
      <form
        class="filters"
        onSubmit={withFields((chosen) => {
          go(page, chosen);
          reloadAll();
        })}
      >
        <label>
          Status
          <select name="status">
            <option value="">any</option>
            {STATUSES.map((status) => (
              <option selected={status === params.status}>{status}</option>
            ))}
          </select>
        </label>
        {fields.map(([name, label]) => (
          <label key={`${name} ${params[name]}`}>
            {label}
            <input name={name} defaultValue={params[name]} autocomplete="off" />
          </label>
        ))}
        <button>Filter</button>
      </form>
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
