import type { JSX } from 'preact';
import { duration, type Agent, type Page } from '#views';
import { useGet } from '../api/load.js';
import type { Stats, Tool, Values } from '../api/types.js';
import { Sparkline } from '../overview/chart.js';
import { latest, rates, sum } from '../overview/series.js';
import { amount } from '../ui/format.js';
import { Badge, Empty, Heading, Json, Loaded, Table } from '../ui/parts.js';
import { linkTo } from '../ui/place.js';
import { Pause } from './pause.js';

const EVERY_MS = 5000;
const NOTE = 'Counts cover the last 15 minutes; latency is the latest measured.';
const useStats = (): Stats | undefined => useGet<Stats>('stats?minutes=15', EVERY_MS).data;

export function Agents(): JSX.Element {
  const agents = useGet<Page<Agent>>('agents', EVERY_MS);
  const stats = useStats();
  return (
    <>
      <Heading title="Agents" note={NOTE} />
      <Loaded from={agents}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>No agents. Add an executor to the project.</Empty>
          ) : (
            <Table columns={['Agent', 'Status', 'Hosts', 'Queued', 'Held', 'Runs', 'Errors', 'p50', 'p99', 'Work']}>
              {items.map(({ name, status, hosts, backlogRecords, held }) => (
                <tr key={name}>
                  <td>
                    <a href={linkTo('events', { agent: name })}>{name}</a>
                  </td>
                  <td>
                    <Badge status={status} />
                  </td>
                  <td>{hosts}</td>
                  <td>{backlogRecords ?? '–'}</td>
                  <td>{held}</td>
                  <Traffic count={stats?.agents[name]?.runs} of={stats?.agents[name]} />
                  <td>
                    <Pause kind="agents" id={name} isPaused={status === 'paused'} />
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </>
  );
}

export function Tools(): JSX.Element {
  const tools = useGet<Page<Tool>>('tools', EVERY_MS);
  const stats = useStats();
  return (
    <>
      <Heading title="Tools" note={`${NOTE} The tools of one server share their figures.`} />
      <Loaded from={tools}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>No tools. Add one to the project's tools file.</Empty>
          ) : (
            <Table columns={['Tool', 'Status', 'Kind', 'Timeout', 'Calls', 'Errors', 'p50', 'p99', 'Work']}>
              {items.map(
                ({ toolId, entryId, status, cause, error, type, effect, timeoutMs, description, inputSchema }) => (
                  <tr key={toolId}>
                    <td class="wrap">
                      <details>
                        <summary class="mono">{toolId}</summary>
                        <p class="muted">{description}</p>
                        <Json value={inputSchema} />
                      </details>
                    </td>
                    <td class="wrap">
                      <Badge status={status} /> <span class="muted">{error?.message ?? cause}</span>
                    </td>
                    <td>
                      {type} · {effect}
                    </td>
                    <td>{duration(timeoutMs)}</td>
                    <Traffic count={stats?.tools[entryId]?.calls} of={stats?.tools[entryId]} />
                    <td>
                      <Pause kind="tools" id={entryId} isPaused={status === 'paused'} />
                    </td>
                  </tr>
                ),
              )}
            </Table>
          )
        }
      </Loaded>
    </>
  );
}

function Traffic({ count, of }: { count?: Values; of?: Record<'errors' | 'p50Ms' | 'p99Ms', Values> }): JSX.Element {
  return (
    <>
      {[count, of?.errors].map((values, index) => (
        <td>
          <div class="row trend">
            <span>{values ? amount(sum(values)) : '–'}</span>{' '}
            <Sparkline values={rates(values)} colour={index ? 'bad' : 'c0'} />
          </div>
        </td>
      ))}
      {[latest(of?.p50Ms), latest(of?.p99Ms)].map((ms) => (
        <td>{ms === undefined ? '–' : duration(ms)}</td>
      ))}
    </>
  );
}
