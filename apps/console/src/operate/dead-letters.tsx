import type { JSX } from 'preact';
import { counted, type Page } from '#views';
import { useGet } from '../api/load.js';
import type { Cause } from '../api/types.js';
import { moment } from '../ui/format.js';
import { Card, Empty, Heading, Loaded } from '../ui/parts.js';
import { linkTo } from '../ui/place.js';
import { Orders, Remedies } from './remedies.js';

const QUEUES = [
  ['manual', 'Manual queue', 'Nothing needs a person.'],
  ['dead', 'Dead', 'No dead letters.'],
] as const;

export function DeadLetters(): JSX.Element {
  const causes = useGet<Page<Cause>>('dead-letters/causes', 5000);
  return (
    <>
      <Heading title="Dead letters" note="Grouped by cause, the largest first. They are kept until somebody acts." />
      <Orders />
      <Loaded from={causes}>
        {({ items }) =>
          QUEUES.map(([status, title, empty]) => {
            const own = items.filter((cause) => cause.status === status);
            return (
              <Card title={title} aside={counted(own.length, 'cause')}>
                {own.length === 0 && <Empty>{empty}</Empty>}
                {own.map((cause) => (
                  <CauseRow key={`${cause.error?.code} ${cause.eventType}`} {...cause} />
                ))}
              </Card>
            );
          })
        }
      </Loaded>
    </>
  );
}

function CauseRow({ status, eventType, error, count, firstAt, lastAt }: Cause): JSX.Element {
  const filter = { status, eventType, code: error?.code };
  return (
    <article class="cause" aria-label={`${error?.code} in ${eventType}`}>
      <p class="figure">{count.toLocaleString('en')}</p>
      <div>
        <a href={linkTo('events', filter)}>
          <b class="mono">{error?.code}</b> in {eventType}
        </a>
        <p>{error?.message}</p>
        <p class="muted">
          {error?.toolId && `${error.toolId} · `}
          {moment(firstAt)} {count > 1 && `to ${moment(lastAt)}`}
        </p>
      </div>
      <div class="row">
        <Remedies status={status} selection={{ filter: { ...filter, until: lastAt + 1 } }} count={count} />
      </div>
    </article>
  );
}
