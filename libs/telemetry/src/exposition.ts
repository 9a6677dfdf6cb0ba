import { END_STATUSES, type Counts } from './counts.js';
import { BOUNDS_MS, type Timings } from './histogram.js';

export const METRICS_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

export type Sample = [labels: Record<string, string>, value: number, suffix?: string];

export interface Metric {
  name: string;
  type: 'counter' | 'gauge' | 'histogram';
  help: string;
  samples: Sample[];
}

const metric =
  (type: Metric['type']) =>
  (name: string, help: string, samples: Sample[] | number): Metric => ({
    name,
    type,
    help,
    samples: typeof samples === 'number' ? [[{}, samples]] : samples,
  });
export const gauge = metric('gauge');
export const counter = metric('counter');
const histogram = metric('histogram');

const escaped = (value: string): string => value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');

/** Prometheus's text format. */
export function exposition(metrics: readonly Metric[]): string {
  const lines = metrics.flatMap(({ name, type, help, samples }) => [
    `# HELP ${name} ${help}`,
    `# TYPE ${name} ${type}`,
    ...samples.map(([labels, value, suffix = '']) => {
      const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
      return `${name}${suffix}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}`;
    }),
  ]);
  return `${lines.join('\n')}\n`;
}

export function countMetrics(counts: Counts): Metric[] {
  return [
    counter('reach_events_received_total', 'Valid events that a gateway was given.', counts.received),
    counter('reach_events_accepted_total', 'Events that a router took from the log.', counts.accepted),
    counter(
      'reach_events_ended_total',
      'Events by how they ended.',
      END_STATUSES.map((status) => [{ status }, counts.ended[status]]),
    ),
    counter('reach_redeliveries_total', 'Messages found waiting on taking over a partition.', counts.redeliveries),
    counter('reach_model_tokens_total', 'Tokens that model calls used.', counts.tokens),
    counter('reach_cost_usd_total', 'What tool calls cost.', counts.costMicroUsd / 1e6),
    ...timingMetrics('reach_run', 'executions', 'agent', counts.agents),
    ...timingMetrics('reach_tool_call', 'tool calls', 'tool', counts.tools),
  ];
}

function timingMetrics(prefix: string, what: string, label: string, all: Map<string, Timings>): Metric[] {
  const series = [...all].map(([name, timings]) => ({ labels: { [label]: name }, ...timings }));
  const durations = series.flatMap(({ labels, buckets, sumMs, count }): Sample[] => {
    let below = 0;
    return [
      ...BOUNDS_MS.map((ms, index): Sample => [
        { ...labels, le: `${ms / 1000}` },
        (below += buckets[index]!),
        '_bucket',
      ]),
      [{ ...labels, le: '+Inf' }, count, '_bucket'],
      [labels, sumMs / 1000, '_sum'],
      [labels, count, '_count'],
    ];
  });
  return [
    histogram(`${prefix}_duration_seconds`, `How long ${what} took.`, durations),
    counter(
      `${prefix}_errors_total`,
      `Failed ${what}.`,
      series.map(({ labels, errors }) => [labels, errors]),
    ),
  ];
}

export function processMetrics(): Metric[] {
  const { user, system } = process.cpuUsage();
  const { active } = performance.eventLoopUtilization();
  return [
    counter('process_cpu_seconds_total', 'CPU time of all threads.', (user + system) / 1e6),
    gauge('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
    gauge('process_start_time_seconds', 'When the process started.', Math.floor(performance.timeOrigin / 1000)),
    counter('reach_event_loop_busy_seconds_total', 'Time in which the main thread was busy.', active / 1000),
  ];
}
