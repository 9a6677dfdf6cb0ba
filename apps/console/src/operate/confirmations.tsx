import type { JSX } from 'preact';
import { duration, type Confirmation } from '#views';
import { post } from '../api/client.js';
import { Action } from '../ui/action.js';
import { moment } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Badge, Card, EventLink, Heading, Json, Tabs } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';

const STATUSES = ['pending', 'approved', 'rejected', 'expired', 'withdrawn'];
const DECISIONS = [
  ['approve', 'Approve', 'Approved.', 'primary'],
  ['reject', 'Reject', 'Rejected.', 'danger'],
] as const;

export function Confirmations({ params: { status = 'pending' } }: Place): JSX.Element {
  const tabs = STATUSES.map((one) => [one, linkTo('confirmations', { status: one })]);
  return (
    <>
      <Heading title="Confirmations" note="Calls that wait for a person, oldest first.">
        <Tabs label="Status" tabs={tabs} current={status} />
      </Heading>
      <Paged<Confirmation>
        path="confirmations"
        filter={{ status }}
        everyMs={3000}
        empty={`No ${status} confirmations.`}
      >
        {(items) => items.map((item) => <Request key={item.id} {...item} />)}
      </Paged>
    </>
  );
}

function Request(confirmation: Confirmation): JSX.Element {
  const { id, eventId, agent, toolId, args, status, requestedAt, expiresAt, decidedBy, reason } = confirmation;
  const decide = (verb: string, why?: string): Promise<unknown> =>
    post(`confirmations/${encodeURIComponent(id)}/${verb}`, { reason: why || undefined });
  return (
    <Card title={`${agent} asks to call ${toolId}`} aside={<Badge status={status} />}>
      <p class="muted">
        {moment(requestedAt)} · for <EventLink id={eventId} /> ·{' '}
        {status === 'pending' ? `expires in ${duration(expiresAt - Date.now())}` : `by ${decidedBy}`}
        {reason && `: ${reason}`}
      </p>
      <Json value={args} />
      {status === 'pending' && (
        <div class="row">
          {DECISIONS.map(([verb, label, done, tone]) => (
            <Action
              label={label}
              tone={tone}
              question={`${label} this call to ${toolId}?`}
              run={(fields) => decide(verb, fields.reason).then(() => done)}
            >
              <Json value={args} />
              <label>
                Reason (optional)
                <input name="reason" maxLength={1000} />
              </label>
            </Action>
          ))}
        </div>
      )}
    </Card>
  );
}
