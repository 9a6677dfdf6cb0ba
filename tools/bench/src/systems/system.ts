import type { Infra } from '#dev/infra';
import type { HttpDoor } from '../load/feeds.js';
import type { Processes } from '../usage.js';

export const OURS = ['reach', 'reach-embedded'] as const;
export const SYSTEMS = [...OURS, 'pg-boss', 'bullmq', 'restate', 'dbos'] as const;
export type SystemName = (typeof SYSTEMS)[number];

export const WORKLOADS = ['route', 'tool', 'bulk', 'source'] as const;
export type Workload = (typeof WORKLOADS)[number];

export const isOurs = (name: SystemName): boolean => (OURS as readonly string[]).includes(name);

/** What a system starts on. */
export interface Ground {
  infra: Infra;
  /** Where the sink is. */
  env: NodeJS.ProcessEnv;
  /** Registers what to undo afterwards, also if the start fails halfway. */
  defer(close: () => unknown): void;
}

export interface System {
  /** Its own programs, without the servers. */
  processes(): Processes;
  door(kind: 'one' | 'bulk'): HttpDoor;
  /** Cheap: whether the completions of these business keys are in durable history. */
  hasRecorded(keys: string[]): Promise<boolean>;
  /** Exact, and costly: the completions in durable history when it was asked. */
  recorded(): Promise<number>;
  logs(): string;
}
