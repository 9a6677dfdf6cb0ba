import type { JSX } from 'preact';
import { duration } from '#views';
import { Facts } from '../ui/figures.js';
import { filterIn, Filters, type Fields } from '../ui/filters.js';
import { moment, orDash } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Badge, Empty, Heading, Table, Tabs } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';
import { OutsideLink } from './outside-link.js';
import type { Task } from './types.js';

const ARCHIVE_FIELDS: Fields = { day: { label: 'Day (UTC)', type: 'date' } };
const FIELDS: Fields = {
  status: { label: 'Status', options: ['ok', 'changed', 'unchanged', 'manual_feedback', 'refused', 'failed'] },
  domain: 'Domain',
  source: 'Source',
  ...ARCHIVE_FIELDS,
};

export function Tasks({ page, params }: Place): JSX.Element {
  const isArchive = params.view === 'archive';
  const fields = isArchive ? ARCHIVE_FIELDS : FIELDS;
  const tabs = [
    ['Last 30 days', linkTo(page)],
    ['Archive', linkTo(page, { view: 'archive' })],
  ];
  return (
    <>
      <Heading title="Task log" note="Every fetch. Open one for its four times and its trace id.">
        <Tabs label="Age" tabs={tabs} current={tabs[Number(isArchive)]![0]!} />
      </Heading>
      <Filters page={page} params={params} fields={fields} />
      {isArchive && !params.day ? (
        <Empty>Choose a day more than 30 days ago.</Empty>
      ) : (
        <Paged<Task>
          path={isArchive ? 'web/tasks/archive' : 'web/tasks'}
          filter={filterIn(params, fields)}
          empty="No task matches."
        >
          {(tasks) => (
            <Table columns={['Status', 'Page', 'Source', 'HTTP', 'Rate-limit wait', 'Request', 'Queued']}>
              {tasks.map((task) => (
                <TaskRow key={`${task.url} ${task.queuedAt} ${task.requestStartedAt}`} {...task} />
              ))}
            </Table>
          )}
        </Paged>
      )}
    </>
  );
}

function TaskRow(task: Task): JSX.Element {
  const { status, url, source, httpStatus, code, reason, waitedMs, traceId, correlationId } = task;
  const { queuedAt, requestStartedAt, requestEndedAt, parsedAt } = task;
  const exact = (ms?: number): string | undefined => (ms ? new Date(ms).toISOString() : undefined);
  return (
    <tr class="top">
      <td>
        <Badge status={status} tone={status === 'changed' ? 'busy' : undefined} />
      </td>
      <td class="wide">
        <details>
          <summary>
            {url} {code && <small class="code">{code}</small>}
          </summary>
          <div class="stack opened">
            <Facts of={{ Page: <OutsideLink url={url} />, Reason: reason }} />
            <Facts
              of={{
                Queued: exact(queuedAt),
                'Request started': exact(requestStartedAt),
                'Request ended': exact(requestEndedAt),
                Parsed: exact(parsedAt),
              }}
            />
            <Facts
              of={{
                'Trace id': <code>{traceId}</code>,
                'Correlation id': correlationId && <a href={linkTo('events', { correlationId })}>{correlationId}</a>,
              }}
            />
          </div>
        </details>
      </td>
      <td class="clip">{orDash(source)}</td>
      <td>{orDash(httpStatus)}</td>
      <td>{orDash(waitedMs, duration)}</td>
      <td>{orDash(requestStartedAt && requestEndedAt && requestEndedAt - requestStartedAt, duration)}</td>
      <td class="muted">{moment(queuedAt)}</td>
    </tr>
  );
}
