import type { JSX } from 'preact';
import type { EventRecord } from '#events';
import { moment } from '../ui/format.js';
import { Badge, EventLink, Table } from '../ui/parts.js';
import { diagnose } from './diagnosis.js';

export function EventTable({ records }: { records: EventRecord[] }): JSX.Element {
  return (
    <Table columns={['Status', 'Event', 'Type', 'Business key', 'What happened', 'Accepted']}>
      {records.map((record) => (
        <tr key={`${record.eventId} ${record.acceptedAt}`}>
          <td>
            <Badge status={record.status} />
          </td>
          <td class="clip">
            <EventLink id={record.eventId} />
          </td>
          <td class="clip">{record.eventType}</td>
          <td class="clip mono">{record.bizKey}</td>
          <td class="clip wide muted">{diagnose(record, Date.now()).sentence}</td>
          <td class="muted">{moment(record.acceptedAt)}</td>
        </tr>
      ))}
    </Table>
  );
}
