import type { JSX } from 'preact';
import type { EntryKind, FailureReport, MemoryEntry } from '#commons';
import { counted } from '#views';
import { query } from '../api/client.js';
import { useGet } from '../api/load.js';
import { filterIn, Filters } from '../ui/filters.js';
import { moment } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Badge, Heading, Table, Tabs } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';
import { Entries } from './entries.js';

const KINDS: EntryKind[] = ['acceptance', 'completion', 'failure', 'change', 'decision', 'verdict'];
const SUBJECT = { agent: 'Agent', action: 'Action', target: 'Target' };
const FIELDS = { kind: { label: 'Kind', options: KINDS }, ...SUBJECT, eventId: 'Event id' };
const REASONS_SHOWN = 5;

interface Bundle {
  bundleId: string;
  kind: string;
  from: number;
  to: number;
  count: number;
}

export function Memory({ page, params }: Place): JSX.Element {
  const isArchive = params.view === 'archive';
  const subject = query(filterIn(params, SUBJECT));
  const tabs = [
    ['Last 7 days', linkTo(page)],
    ['Archive', linkTo(page, { view: 'archive' })],
  ];
  return (
    <>
      <Heading
        title="Shared memory"
        note="Filter by agent, action or target to learn whether that has failed before, and why."
      >
        <Tabs label="Age" tabs={tabs} current={tabs[Number(isArchive)]![0]!} />
      </Heading>
      {isArchive ? (
        <Archive page={page} params={params} />
      ) : (
        <>
          <Filters page={page} params={params} fields={FIELDS} />
          {subject && <Failures subject={subject} />}
          <EntryList path="memory/entries" filter={filterIn(params, FIELDS)} />
        </>
      )}
    </>
  );
}

function EntryList(props: { path: string; filter?: Place['params'] }): JSX.Element {
  return (
    <Paged<MemoryEntry> {...props} empty="No entry matches.">
      {(items) => <Entries of={items} />}
    </Paged>
  );
}

function Failures({ subject }: { subject: string }): JSX.Element | null {
  const report = useGet<FailureReport>(`memory/failures?${subject}`).data;
  if (!report) return null;
  const { last, completedSince, reasons } = report;
  return (
    <section class={`notice diagnosis ${!last ? 'good' : completedSince ? 'warn' : 'bad'}`} aria-label="Failures">
      <h2>
        {last
          ? `This last failed on ${moment(last.at)}, and has ${completedSince ? '' : 'not '}been completed since.`
          : 'This has not failed in the last 7 days.'}
      </h2>
      {reasons.slice(0, REASONS_SHOWN).map(({ reason, count, agents }) => (
        <p>
          {counted(count, 'time')}, by {agents.join(', ')}: {reason}
        </p>
      ))}
    </section>
  );
}

function Archive({ page, params: { id } }: Place): JSX.Element {
  if (id) return <EntryList path={`memory/bundles/${encodeURIComponent(id)}`} />;
  return (
    <Paged<Bundle> path="memory/bundles" empty="No entry is old enough to have been archived.">
      {(bundles) => (
        <Table columns={['Kind', 'Bundle', 'From', 'To']}>
          {bundles.map(({ bundleId, kind, from, to, count }) => (
            <tr key={bundleId}>
              <td>
                <Badge status={kind} />
              </td>
              <td class="wide">
                <a href={linkTo(page, { view: 'archive', id: bundleId })}>{counted(count, kind)}</a>
              </td>
              <td class="muted">{moment(from)}</td>
              <td class="muted">{moment(to)}</td>
            </tr>
          ))}
        </Table>
      )}
    </Paged>
  );
}
