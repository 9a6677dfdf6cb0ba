import type { CommonsContext, Consulting } from '#commons';
import type { Priority, ReachError, ReachEvent } from '#events';
import type { Card, DirectoryQuery, Need, Profile, ResourceChange } from '#team';

export type { Card, DirectoryQuery, Profile, ResourceChange, TrackRecord } from '#team';

export interface AgentExecutor {
  name: string;
  supportedEventTypes?: readonly string[];
  /** The tools that it depends on. Its work is held while one is down. */
  tools?: readonly string[];
  /** Runs at once on each host; default 250. */
  concurrency?: number;
  /** Lists it in the directory, and makes it a candidate for the tasks that need its capabilities. */
  profile?: Profile;
  /** Accepts or declines a task that is on offer. Without it, the agent accepts them all. */
  bid?(event: ReachEvent, ctx: BidContext): BidAnswer | Promise<BidAnswer>;
  handle(event: ReachEvent, ctx: RunContext): Promise<ExecutionResult>;
}

export type BidAnswer = boolean | { accept: boolean; reason?: string };

/** A bid can look things up, and change nothing. */
export interface BidContext extends Consulting, Pick<RunContext, 'attempt' | 'signal'> {
  readonly task: Need;
  readonly directory: Omit<Directory, 'rate'>;
}

export interface Directory {
  /** The cards that match every field given, by name. */
  find(query?: DirectoryQuery): Promise<Card[]>;
  card(agent: string): Promise<Card | undefined>;
  /** Rates, from 0 to 1, the peer that did a task which this run delegated. The first rating of a task stands. */
  rate(taskId: string, score: number): Promise<void>;
}

export interface DelegatedTask extends Need {
  payload?: Record<string, unknown>;
  budget?: SubAgentBudget;
}

/** `agent` is the last winner, and empty if there was none. */
export interface DelegatedResult<T = unknown> extends SubAgentResult<T> {
  /** Unset if the task was refused before it was offered. */
  taskId?: string;
  resourceChanges?: ResourceChange[];
}

export interface ExecutionResult {
  success: boolean;
  output?: unknown;
  error?: string | ReachError;
  /** Unset, it follows the last tool error; without one, a failure is retried. */
  retryable?: boolean;
  /** What a task that was won by negotiation has done to resources. Kept on success. */
  resourceChanges?: ResourceChange[];
  agent?: string;
  executionTimeMs?: number;
}

export interface ToolResult<T = unknown> {
  success: boolean;
  data?: T;
  error?: ReachError;
  costTimeMs: number;
}

/** `reach tools types` fills this with each tool's arguments, after which the compiler checks `callTool`. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface ReachTools {}

declare const functionName: unique symbol;
/** A tool's name as `toolDefinitions` gave it to a model. Its arguments can only be checked when the call is made. */
export type FunctionName = string & { readonly [functionName]: true };

type KnownCall = {
  [Id in keyof ReachTools]: [toolId: Id, args: ReachTools[Id], options?: CallOptions];
}[keyof ReachTools];
export type ToolCall = [keyof ReachTools] extends [never]
  ? [toolId: string, args?: unknown, options?: CallOptions]
  : KnownCall | [name: FunctionName, args: unknown, options?: CallOptions];

export interface CallOptions {
  /** Identifies the call across retries, in place of its arguments. */
  key?: string;
  /** If a person must confirm it, go on at once; the platform makes the call on approval. */
  detach?: boolean;
}

export interface EmittedEvent {
  eventType: string;
  /** Default `agent.NAME`. */
  source?: string;
  payload?: Record<string, unknown>;
  eventId?: string;
  priority?: Priority;
  correlationId?: string;
  bizKey?: string;
  orderKey?: string;
  occurredAt?: number | string;
  deliverAt?: number | string;
}

/** A route's `matchWhen`, within one `correlationId` or `bizKey`; by default the event's own. */
export interface EventMatch {
  eventType?: unknown;
  source?: unknown;
  payload?: Record<string, unknown>;
  correlationId?: string;
  bizKey?: string;
}

/** Each can only lower what the parent has. */
export interface SubAgentBudget {
  deadlineMs?: number;
  maxWaitMs?: number;
  maxIterations?: number;
  maxToolCalls?: number;
  maxSubAgents?: number;
  maxDepth?: number;
  maxEmits?: number;
  maxTokens?: number;
  maxCostUsd?: number;
}

export interface SubAgentResult<T = unknown> {
  success: boolean;
  agent: string;
  output?: T;
  error?: ReachError;
}

export interface Session {
  get<T = unknown>(name: string): Promise<T | undefined>;
  set(name: string, value: unknown): Promise<void>;
  delete(name: string): Promise<void>;
}

type LogLine = (message: string, fields?: Record<string, unknown>) => void;
export type Log = LogLine & Record<'debug' | 'info' | 'warn' | 'error', LogLine>;

export interface OpenAiTool {
  type: 'function';
  function: { name: FunctionName; description?: string; parameters: Record<string, unknown> };
}

export interface AnthropicTool {
  name: FunctionName;
  description?: string;
  input_schema: Record<string, unknown> & { type: 'object' };
}

export interface RunContext extends CommonsContext {
  /** Resolves also on failure. */
  callTool<T = unknown>(...call: ToolCall): Promise<ToolResult<T>>;
  /** The tools named, or else all that this agent may call, models aside, as a model's API takes them. */
  toolDefinitions(format?: 'openai', toolIds?: readonly string[]): Promise<OpenAiTool[]>;
  toolDefinitions(format: 'anthropic', toolIds?: readonly string[]): Promise<AnthropicTool[]>;
  /** Runs `work` and stores its JSON result, which retries and resumes then get without running it. */
  step<T>(name: string, work: () => T | Promise<T>): Promise<T>;
  emit(event: EmittedEvent): Promise<{ eventId: string }>;
  spawn<T = unknown>(
    agent: string,
    payload?: Record<string, unknown>,
    options?: { budget?: SubAgentBudget },
  ): Promise<SubAgentResult<T>>;
  /** As `spawn`, but the task goes to whichever other agent wins it. */
  delegate<T = unknown>(task: DelegatedTask): Promise<DelegatedResult<T>>;
  readonly directory: Directory;
  /** What the task needs, if this agent won it by negotiation. */
  readonly task: Need | undefined;
  /** Null once `timeoutMs` have passed. */
  waitForEvent(match: EventMatch, options?: { timeoutMs?: number }): Promise<ReachEvent | null>;
  sleep(ms: number): Promise<void>;
  /** Counts a turn of a loop against `maxIterations`. Beyond it, the run ends. */
  iterate(): Promise<void>;
  stream(chunk: unknown): void;
  /** Shared by the events of one `orderKey`, or else one `correlationId`. */
  readonly session: Session;
  /** The outputs of earlier stages, by agent. */
  readonly previous: Record<string, unknown>;
  /** From 1. */
  readonly attempt: number;
  /** Aborts at a timeout or a cancel, and when the run is suspended or moves to another host. */
  readonly signal: AbortSignal;
  readonly log: Log;
}
