import type { EventRecord } from '#events';

export type Values = (number | null)[];

export interface Stats {
  stepMs: number;
  times: number[];
  events: Record<'accepted' | 'duplicates' | 'unrouted' | 'deadLetters' | 'redeliveries', Values>;
  agents: Record<string, Record<'runs' | 'errors' | 'p50Ms' | 'p99Ms' | 'backlog', Values>>;
  tools: Record<string, Record<'calls' | 'errors' | 'p50Ms' | 'p99Ms' | 'backlog', Values>>;
}

export interface RouteState {
  routeId: string;
  status: 'up' | 'paused';
  held: number;
}

export interface Tool {
  toolId: string;
  entryId: string;
  type: string;
  description?: string;
  effect: string;
  inputSchema: unknown;
  timeoutMs: number;
  status: 'up' | 'down' | 'open' | 'paused' | 'disabled';
  cause?: string;
  error?: { message: string };
}

export interface Cause {
  status: 'dead' | 'manual';
  eventType: string;
  error?: EventRecord['error'];
  count: number;
  firstAt: number;
  lastAt: number;
}

export interface RoutesDiff {
  routes: { routeId: string; change: string; before?: unknown; after?: unknown }[];
  reordered: boolean;
}
