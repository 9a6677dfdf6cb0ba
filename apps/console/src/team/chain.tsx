import type { JSX } from 'preact';
import type { Chain, ChainLink } from '#commons';
import { counted } from '#views';
import { useGet } from '../api/load.js';
import { Badge, Card, EventLink, Heading, Loaded } from '../ui/parts.js';
import type { Place } from '../ui/place.js';
import { Entries } from './entries.js';

export function ChainPage({ params: { id = '' } }: Place): JSX.Element {
  return (
    <>
      <Heading title="Causal chain" note="An event, then what led to it. A dashed link rests on an agent's word." />
      <Loaded from={useGet<Chain>(`memory/chains/${encodeURIComponent(id)}`)}>
        {({ links, truncated }) => (
          <>
            <ol class="chain">
              {links.map((link) => (
                <Link key={link.eventId} {...link} />
              ))}
            </ol>
            {truncated && <p class="notice">The chain has more events or entries than are shown.</p>}
          </>
        )}
      </Loaded>
    </>
  );
}

function Link({ eventId, eventType, status, depth, causeOf, verified, entries }: ChainLink): JSX.Element {
  return (
    <li class={verified ? 'good' : 'warn unverified'}>
      <Card
        title={eventType ?? 'An event that is not in history'}
        aside={
          <>
            {depth > 0 && (
              <Badge status={verified ? 'verified' : "an agent's word"} tone={verified ? 'good' : 'warn'} />
            )}
            {status && <Badge status={status} />}
          </>
        }
      >
        <p class="muted">
          <EventLink id={eventId} />
          {causeOf && (
            <>
              {' '}
              · {counted(depth, 'step')} back · led to <EventLink id={causeOf} />
            </>
          )}
        </p>
        {entries.length > 0 && <Entries of={entries} />}
      </Card>
    </li>
  );
}
