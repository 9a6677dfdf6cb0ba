import type { Counts } from './counts.js';
import { BOUNDS_MS, quantileMs } from './histogram.js';

/** Numbers by the name of their series. The ledger stores these names. */
export type Figures = Record<string, number>;

const MINUTE_MS = 60_000;

/** Each figure is kept at all of these, finest first. */
export const RESOLUTIONS = [
  { stepMs: 10_000, keptMs: 60 * MINUTE_MS },
  { stepMs: MINUTE_MS, keptMs: 360 * MINUTE_MS },
  { stepMs: 5 * MINUTE_MS, keptMs: 1440 * MINUTE_MS },
];

const EVENT_FIGURES = ['accepted', 'duplicates', 'unrouted', 'deadLetters', 'redeliveries'] as const;
const BUCKETS = [...BOUNDS_MS, 'more'];

/** Marks a step in which a router read the backlog, so that none is told from unknown. */
export const SAMPLED = 'sampled';

export const backlogSeries = (kind: 'agent' | 'tool', name: string): string => `${kind} backlog ${name}`;

export function figuresOf({ accepted, ended, redeliveries, agents, tools }: Counts): Figures {
  const { duplicate: duplicates, unrouted, dead, manual } = ended;
  const figures: Figures = { accepted, duplicates, unrouted, deadLetters: dead + manual, redeliveries };
  for (const [kind, all] of Object.entries({ agent: agents, tool: tools })) {
    for (const [name, { errors, buckets }] of all) {
      figures[`${kind} errors ${name}`] = errors;
      BUCKETS.forEach((bound, index) => (figures[`${kind} ${bound} ${name}`] = buckets[index]!));
    }
  }
  return figures;
}

/** Undefined if nothing has grown. */
export function growth(before: Figures, now: Figures): Figures | undefined {
  const grown = Object.entries(now).flatMap(([series, value]) => {
    const more = value - (before[series] ?? 0);
    return more > 0 ? [[series, more] as const] : [];
  });
  return grown.length > 0 ? Object.fromEntries(grown) : undefined;
}

type Line = (number | null)[];
type Lines<Name extends string> = Record<Name, Line>;

export interface Stats {
  stepMs: number;
  times: number[];
  events: Lines<(typeof EVENT_FIGURES)[number]>;
  agents: Record<string, Lines<'runs' | 'errors' | 'p50Ms' | 'p99Ms' | 'backlog'>>;
  tools: Record<string, Lines<'calls' | 'errors' | 'p50Ms' | 'p99Ms' | 'backlog'>>;
}

/** The start of each step in the last minutes, up to the one under way. */
export function stepsOf(minutes: number, nowMs: number): Pick<Stats, 'stepMs' | 'times'> {
  const { stepMs } = RESOLUTIONS.find(({ keptMs }) => keptMs >= minutes * MINUTE_MS)!;
  const length = Math.ceil((minutes * MINUTE_MS) / stepMs);
  const last = nowMs - (nowMs % stepMs);
  return { stepMs, times: Array.from({ length }, (_, index) => last - (length - 1 - index) * stepMs) };
}

/** `stored` has the figures of each step in which anything was reported. */
export function statsOf(
  { stepMs, times }: Pick<Stats, 'stepMs' | 'times'>,
  stored: ReadonlyMap<number, Figures>,
  names: { agents: readonly string[]; tools: readonly string[] },
): Stats {
  const steps = times.map((time) => stored.get(time));
  const line = (series: string): Line => steps.map((figures) => (figures ? (figures[series] ?? 0) : null));
  const timed = (kind: 'agent' | 'tool', name: string): Lines<'count' | 'errors' | 'p50Ms' | 'p99Ms' | 'backlog'> => {
    const series = BUCKETS.map((bound) => `${kind} ${bound} ${name}`);
    const buckets = steps.map((figures) => figures && series.map((one) => figures[one] ?? 0));
    return {
      count: buckets.map((counts) => counts?.reduce((sum, count) => sum + count) ?? null),
      errors: line(`${kind} errors ${name}`),
      p50Ms: buckets.map((counts) => (counts ? quantileMs(counts, 0.5) : null)),
      p99Ms: buckets.map((counts) => (counts ? quantileMs(counts, 0.99) : null)),
      backlog: line(backlogSeries(kind, name)).map((value, index) => (steps[index]?.[SAMPLED] ? value : null)),
    };
  };
  const each = <T>(keys: readonly string[], value: (key: string) => T): Record<string, T> =>
    Object.fromEntries(keys.map((key) => [key, value(key)]));
  return {
    stepMs,
    times,
    events: each(EVENT_FIGURES, line) as Stats['events'],
    agents: each(names.agents, (agent) => {
      const { count: runs, ...rest } = timed('agent', agent);
      return { runs, ...rest };
    }),
    tools: each(names.tools, (toolId) => {
      const { count: calls, ...rest } = timed('tool', toolId);
      return { calls, ...rest };
    }),
  };
}
