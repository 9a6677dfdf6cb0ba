import type { ComponentChildren, JSX } from 'preact';
import { duration, type Page } from '#views';
import { call } from '../api/client.js';
import { useGet, useLoad } from '../api/load.js';
import { Meter, Tile } from '../ui/figures.js';
import { amount, moment, orDash, percent } from '../ui/format.js';
import { Card, Empty, Heading, Loaded, Table, Tabs } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';
import type { Totals, Week } from './types.js';

const EVERY_MS = 60_000;
const HOUR_MS = 3_600_000;
const PERIODS: Record<string, string> = { 1: '1 h', 24: '24 h', 168: '7 d', 720: '30 d' };
const DOMAINS_SHOWN = 100;

export function Reports({ page, params }: Place): JSX.Element {
  const hours = Object.keys(PERIODS).find((period) => period === params.hours) ?? '24';
  const week = useGet<Week>('web/reports/weekly', EVERY_MS);
  const domains = useLoad<Page<Totals & { domain: string }>>(
    `domains ${hours}`,
    (signal) =>
      call(`web/reports/domains?limit=${DOMAINS_SHOWN}&since=${Date.now() - Number(hours) * HOUR_MS}`, { signal }),
    EVERY_MS,
  );
  const tabs = Object.entries(PERIODS).map(([period, name]) => [name, linkTo(page, { hours: period })]);
  return (
    <>
      <Heading
        title="The week on the web"
        note={week.data && `${moment(week.data.since)} to ${moment(week.data.until)}`}
      />
      <Loaded from={week}>{(data) => <Summary {...data} />}</Loaded>
      <Card
        title="By domain"
        aside={
          <>
            the {DOMAINS_SHOWN} worst <Tabs label="Period" tabs={tabs} current={PERIODS[hours]!} />
          </>
        }
      >
        <Loaded from={domains}>
          {({ items }) => (
            <TotalsTable
              of="Domain"
              rows={items}
              name={({ domain }) => <a href={linkTo('web/tasks', { domain })}>{domain}</a>}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}

function Summary(week: Week): JSX.Element {
  return (
    <>
      <div class="tiles">
        <Tile title="Tasks" figure={amount(week.tasks)} note={`${amount(week.refused)} refused`} />
        <Tile title="Failed" figure={amount(week.failed)} note={percent(week.failureRate)} />
        <Tile title="Median time" figure={orDash(week.medianMs, duration)} />
        <Tile title="New versions" figure={amount(week.changed)} />
        <Tile
          title="Candidates found"
          figure={amount(week.candidatesFound)}
          note={`${amount(week.candidatesPromoted)} promoted`}
        />
        <Tile title="Open reviews" figure={amount(week.openReviews)} />
      </div>
      <Card title="By source" aside="7 d">
        <TotalsTable
          of="Source"
          rows={week.sources}
          name={({ source }) =>
            source ? <a href={linkTo('web/tasks', { source })}>{source}</a> : "Agents' own fetches"
          }
        />
      </Card>
    </>
  );
}

function TotalsTable<Row extends Totals>({
  of,
  rows,
  name,
}: {
  of: string;
  rows: Row[];
  name(row: Row): ComponentChildren;
}): JSX.Element {
  if (rows.length === 0) return <Empty>Nothing was fetched in that time.</Empty>;
  const slowestMs = Math.max(1, ...rows.map(({ medianMs }) => medianMs ?? 0));
  return (
    <Table
      columns={[of, 'Tasks', 'New versions', 'Refused', 'Failed', 'Failure rate', 'Median time', 'Commonest failure']}
    >
      {rows.map((row) => (
        <tr>
          <td class="clip wide">{name(row)}</td>
          {[row.tasks, row.changed, row.refused, row.failed].map((count) => (
            <td class={count === 0 ? 'muted' : ''}>{count.toLocaleString('en')}</td>
          ))}
          <td>
            <Meter share={row.failureRate} tone="bad">
              {percent(row.failureRate)}
            </Meter>
          </td>
          <td>
            <Meter share={(row.medianMs ?? 0) / slowestMs}>{orDash(row.medianMs, duration)}</Meter>
          </td>
          <td class="mono muted">{orDash(row.commonestFailure)}</td>
        </tr>
      ))}
    </Table>
  );
}
