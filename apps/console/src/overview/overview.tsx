import type { JSX } from 'preact';
import { duration, type Page } from '#views';
import { useGet } from '../api/load.js';
import type { Stats, Tool, Values } from '../api/types.js';
import { Tile } from '../ui/figures.js';
import { amount, percent } from '../ui/format.js';
import { Badge, Card, Empty, Heading, Loaded, Tabs } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';
import { Attention } from './attention.js';
import { Chart, Sparkline, type Series } from './chart.js';
import { peak, rates, sum } from './series.js';

const PERIODS: Record<string, string> = { 5: '5 min', 15: '15 min', 60: '1 h', 360: '6 h', 1440: '24 h' };
const LINES = 6;

export function Overview({ params }: Place): JSX.Element {
  const minutes = Object.keys(PERIODS).find((period) => period === params.minutes) ?? '15';
  const stats = useGet<Stats>(`stats?minutes=${minutes}`, 5000);
  const tools = useGet<Page<Tool>>('tools', 5000);
  // The tools of one server share a breaker.
  const entries = (items: Tool[] = []): Tool[] => [...new Map(items.map((tool) => [tool.entryId, tool])).values()];
  const tabs = Object.entries(PERIODS).map(([period, name]) => [name, linkTo('overview', { minutes: period })]);
  const breakers = (
    <Card title="Breakers">
      <Loaded from={tools}>{({ items }) => <Breakers tools={entries(items)} />}</Loaded>
    </Card>
  );
  return (
    <>
      <Heading title="Overview">
        <Tabs label="Period" tabs={tabs} current={PERIODS[minutes]!} />
      </Heading>
      <Attention tools={entries(tools.data?.items)} />
      <Loaded from={stats}>
        {(data) => (
          <>
            <Totals {...data} />
            <h2 class="section">Agents</h2>
            <div class="charts">
              <Measures stats={data} of={data.agents} count="runs" />
            </div>
            <h2 class="section">Tools</h2>
            <div class="charts">
              <Measures stats={data} of={data.tools} count="calls" />
            </div>
            {breakers}
          </>
        )}
      </Loaded>
    </>
  );
}

function Totals({ events }: Stats): JSX.Element {
  const { accepted, duplicates, unrouted, deadLetters, redeliveries } = events;
  const blocked = Math.min(1, sum(duplicates) / (sum(accepted) || 1));
  const tiles: [string, Values, string, string?][] = [
    ['Events accepted', accepted, 'c0'],
    ['Duplicates blocked', duplicates, 'c1', percent(blocked)],
    ['Dead-lettered', deadLetters, 'bad'],
    ['Unrouted', unrouted, 'c2'],
    ['Broker redeliveries', redeliveries, 'c4'],
  ];
  return (
    <div class="tiles">
      {tiles.map(([title, values, colour, share]) => (
        <Tile title={title} figure={amount(sum(values))} note={share}>
          <Sparkline values={rates(values)} colour={colour} />
        </Tile>
      ))}
    </div>
  );
}

type Measured = Record<string, Record<string, Values>>;

/** The highest few. Each keeps its colour from chart to chart for as long as there are colours enough. */
function linesOf(measured: Measured, measure: string, scale?: number): Series[] {
  const names = Object.keys(measured).sort();
  const highest = names.toSorted((a, b) => peak(measured[b]![measure]) - peak(measured[a]![measure])).slice(0, LINES);
  return highest.sort().map((name, index) => ({
    name,
    values: scale ? rates(measured[name]![measure]!, scale) : measured[name]![measure]!,
    colour: `c${index}`,
  }));
}

function Measures({ stats, of, count }: { stats: Stats; of: Measured; count: string }): JSX.Element {
  const { times, stepMs } = stats;
  const perSec = 1000 / stepMs;
  return (
    <>
      <Chart title="Throughput" unit={`${count}/s`} times={times} series={linesOf(of, count, perSec)} format={amount} />
      <Chart title="Latency" unit="p99" times={times} series={linesOf(of, 'p99Ms')} format={duration} />
      <Chart title="Errors" unit="per min" times={times} series={linesOf(of, 'errors', 60 * perSec)} format={amount} />
      <Chart title="Backlog" unit="waiting" times={times} series={linesOf(of, 'backlog')} format={amount} />
    </>
  );
}

function Breakers({ tools }: { tools: Tool[] }): JSX.Element {
  if (tools.length === 0) return <Empty>No tools are configured.</Empty>;
  const troubledFirst = tools.toSorted((a, b) => Number(a.status === 'up') - Number(b.status === 'up'));
  return (
    <ul class="breakers">
      {troubledFirst.map(({ entryId, status }) => (
        <li>
          <span class="mono">{entryId}</span> <Badge status={status === 'up' ? 'closed' : status} />
        </li>
      ))}
    </ul>
  );
}
