import type { JSX } from 'preact';
import type { Card as AgentCard } from '#team';
import { duration, type Page } from '#views';
import { query } from '../api/client.js';
import { useGet } from '../api/load.js';
import { Facts, Meter, Tags } from '../ui/figures.js';
import { filterIn, Filters } from '../ui/filters.js';
import { amount, clock, orDash, percent } from '../ui/format.js';
import { Badge, Card, Empty, Heading, Json, Loaded, Table } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';

const FIELDS = {
  agent: 'Agent',
  role: 'Role',
  capability: 'Can do',
  resource: 'Owns',
  hasRoom: { label: 'Has room', options: ['true', 'false'] },
};

export function Directory({ page, params }: Place): JSX.Element {
  const filter = query(filterIn(params, FIELDS));
  return (
    <>
      <Heading title="Directory" note="Each record is built from real outcomes, which fade with age." />
      <Filters page={page} params={params} fields={FIELDS} />
      <Loaded from={useGet<Page<AgentCard>>(`directory?${filter}`, 5000)}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>{filter ? 'No agent matches.' : 'No agent has a profile.'}</Empty>
          ) : (
            <div class="directory">
              {items.map((card) => (
                <Member key={card.agent} card={card} />
              ))}
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function Member({ card }: { card: AgentCard }): JSX.Element {
  const { agent, role, status, load, concurrency, ownedResources, freeResources, preferredTasks, tools, record } = card;
  const tags = (names: readonly string[]): JSX.Element | false => names.length > 0 && <Tags of={names} />;
  const free = new Set(freeResources);
  return (
    <Card
      title={agent}
      aside={
        <>
          <a href={linkTo('team/negotiations', { agent })}>Awards</a>
          <a href={linkTo('team/memory', { agent })}>Memory</a>
          <Badge status={status} />
        </>
      }
    >
      <Facts
        of={{
          Role: role,
          Load: (
            <Meter share={load / (concurrency || 1)}>
              {load} of {concurrency}
            </Meter>
          ),
          Owns: tags(ownedResources.map((resource) => (free.has(resource) ? resource : `${resource} (claimed)`))),
          Prefers: tags(preferredTasks),
          Tools: tags(tools),
        }}
      />
      <details>
        <summary class="aside">Signed at {clock(card.issuedAt)}</summary>
        <Json value={card} />
      </details>
      <Table columns={['Capability', 'Tasks', 'Success', 'Latency', 'Cost', 'Rating']}>
        {Object.entries(record).map(
          ([capability, { standing, recentTasks, successRate, latencyMs, costUsd, rating }]) => (
            <tr key={capability}>
              <td class="wrap">
                <a href={linkTo('team/negotiations', { capability })}>{capability}</a>{' '}
                {standing !== 'established' && <Badge status={standing} />}
              </td>
              <td>{amount(Math.round(recentTasks))}</td>
              <td>
                <Meter share={successRate ?? 0} tone={standing === 'failing' ? 'bad' : 'good'}>
                  {orDash(successRate, percent)}
                </Meter>
              </td>
              <td>{orDash(latencyMs, duration)}</td>
              <td>{orDash(costUsd, (usd) => `$${amount(usd)}`)}</td>
              <td>{orDash(rating, (mean) => mean.toFixed(2))}</td>
            </tr>
          ),
        )}
      </Table>
    </Card>
  );
}
