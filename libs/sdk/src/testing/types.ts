import type { Capacities, Conflict, MemoryEntry, ResourceNeed, Statement } from '#commons';
import type { ReachError, ReachEvent } from '#events';
import type { Need } from '#team';
import type {
  CallOptions,
  Card,
  DelegatedTask,
  ResourceChange,
  EmittedEvent,
  ExecutionResult,
  ReachTools,
  SubAgentBudget,
} from '../types.js';

/** An event as a sender posts it. `source` is `test` by default. */
export type TestEvent = EmittedEvent;

/** The tool's data or a `toolFailure`, or a function that returns either. An error that it throws fails the test. */
export type FakeTool<Args> =
  ((args: Args, options: CallOptions) => unknown) | object | string | number | boolean | null;

export type FakeTools = [keyof ReachTools] extends [never]
  ? // eslint-disable-next-line @typescript-eslint/no-explicit-any -- without generated types, the test knows the shape
    Record<string, FakeTool<any>>
  : { [Id in keyof ReachTools]?: FakeTool<ReachTools[Id]> };

export type FakeAgent = (payload: Record<string, unknown>) => ExecutionResult | Promise<ExecutionResult>;

export interface TestOptions {
  tools?: FakeTools;
  /** A project's folder. Calls are then held to its tools' ids, `agents` lists and schemas. */
  dir?: string;
  /** Who answers `ctx.spawn`. */
  agents?: Record<string, FakeAgent>;
  /** Who answers `ctx.delegate`, by the task's first capability. */
  capabilities?: Record<string, FakeAgent>;
  /** The cards that `ctx.directory` searches. */
  directory?: (Partial<Card> & { agent: string })[];
  /** `ctx.task`. */
  task?: Need;
  /** What `ctx.waitForEvent` can receive, each `afterMs` from the start. They share the event's correlationId by default. */
  events?: (TestEvent & { afterMs?: number })[];
  /** Results that an earlier attempt stored, by step name. Those steps do not run. */
  steps?: Record<string, unknown>;
  session?: Record<string, unknown>;
  /** What shared memory holds at the start, oldest first. */
  memory?: (Statement & Partial<MemoryEntry>)[];
  /** What `ctx.conflicts` answers. Claims are granted at once all the same. */
  conflicts?: Conflict[];
  /** As the setting of that name. */
  resources?: Capacities;
  previous?: Record<string, unknown>;
  attempt?: number;
  /** Default 30. */
  maxIterations?: number;
  /** Aborts `ctx.signal` and ends the run, as a cancel does. */
  signal?: AbortSignal;
}

/** What an executor did. Every value has been through JSON, as it would on the platform. */
export interface TestRun {
  /** `waiting` if it waits, with no timeout, for an event that the test did not give. */
  status: 'succeeded' | 'failed' | 'waiting' | 'cancelled';
  output?: unknown;
  /** What `handle` returned or threw, or the budget that stopped it. */
  error?: string | ReachError;
  retryable?: boolean;
  calls: ({ toolId: string; args: unknown } & CallOptions)[];
  emitted: ReachEvent[];
  spawned: { agent: string; payload: Record<string, unknown>; budget?: SubAgentBudget }[];
  delegated: DelegatedTask[];
  ratings: { taskId: string; score: number }[];
  resourceChanges?: ResourceChange[];
  /** Can be given to the next attempt as `steps`. Of steps that share a name, the second is `name#2`. */
  steps: Record<string, unknown>;
  recorded: MemoryEntry[];
  claims: ResourceNeed[][];
  sleeps: number[];
  waits: { match: unknown; timeoutMs?: number }[];
  chunks: unknown[];
  logs: { level: string; message: string; fields?: unknown }[];
  session: Record<string, unknown>;
  /** Time spent in sleeps and waits, none of which is real. */
  waitedMs: number;
}
