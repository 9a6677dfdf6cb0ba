import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { EventRecord } from '#events';
import type { Page } from '#views';
import { call, query, type ApiError } from '../api/client.js';
import { useLoad } from '../api/load.js';
import { Empty, Heading, Loaded } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';
import { EventTable } from './event-table.js';
import { eventPath } from './event.js';

const KEYS = { bizKey: 'business key', correlationId: 'correlation id' };

/** Tries the text as each kind of id, so that nobody need know which kind they were given. */
async function find(text: string, signal: AbortSignal): Promise<{ records: EventRecord[]; more: string[][] }> {
  const fields = Object.entries(KEYS);
  const [byId, ...pages] = await Promise.all([
    call<EventRecord>(eventPath(text), { signal }).catch((error: ApiError) =>
      error.status === 404 ? undefined : Promise.reject(error),
    ),
    ...fields.map(([field]) => call<Page<EventRecord>>(`events?${query({ [field]: text })}`, { signal })),
  ]);
  const found = [...(byId?.eventId ? [byId] : []), ...pages.flatMap(({ items }) => items)];
  const records = [...new Map(found.map((record) => [`${record.eventId} ${record.acceptedAt}`, record])).values()];
  return { records, more: fields.filter((_field, index) => pages[index]!.nextCursor) };
}

export function Search({ params: { q = '' } }: Place): JSX.Element {
  const found = useLoad(q, (signal) => find(q, signal));
  const only = found.data?.records.length === 1 ? found.data.records[0]!.eventId : undefined;
  useEffect(() => {
    if (only) location.replace(linkTo('event', { id: only }));
  }, [only]);
  return (
    <>
      <Heading title="Search" note={<span class="mono">{q}</span>} />
      <Loaded from={found}>
        {({ records, more }) => (
          <>
            {records.length > 0 ? (
              <EventTable records={records} />
            ) : (
              <Empty>
                No event has this id, business key or correlation id. The match is exact, and an event that is only
                queued is found by its id alone.
              </Empty>
            )}
            {more.map(([field, name]) => (
              <a href={linkTo('events', { [field!]: q })}>All events with this {name}</a>
            ))}
          </>
        )}
      </Loaded>
    </>
  );
}
