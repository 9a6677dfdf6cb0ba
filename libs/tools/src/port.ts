import type { ToolDescription } from '#calls';
import type { ToolConfig } from '#config';
import type { ReachError, Usage } from '#events';
import type { JsonText } from '#json';
import type { Crawl, WebHost } from '#web';

export interface SendOptions {
  /** For a write: the execution token, the same each time this write is sent. */
  token?: string;
  /** Covers everything: credentials, connecting, fallbacks and reading the answer. */
  timeoutMs: number;
  signal?: AbortSignal;
  correlationId?: string;
  traceparent?: string;
  /** Receives a model's text as it arrives. */
  onChunk?(text: string): void;
  /** Set by the crawler, for a web tool. */
  crawl?: Crawl;
  /** Asked before each model of a chain. One that is refused is passed over. */
  admitModel?(model: ToolConfig): Promise<ModelPass | ReachError>;
}

export type Sent = { ok: true } | { ok: false; error: ReachError };

export interface ModelPass {
  /** Called once, with nothing if the model was not asked after all. Never rejects. */
  leave(sent?: Sent): Promise<void>;
}

/** Free of secrets, also where the downstream echoed one. */
export type SendResult =
  | { ok: true; data: JsonText; usage?: Usage }
  | {
      ok: false;
      error: ReachError;
      /** True only when the failure proves that the downstream did nothing. */
      notApplied: boolean;
      usage?: Usage;
    };

export interface PreparedCall {
  /** For a model: the most that this call can use, to be reserved before it is sent. */
  maxUsage?: Usage;
  /** Sends once, never again by itself if it is a write. Never rejects, and settles by the timeout. */
  send(options: SendOptions): Promise<SendResult>;
}

export interface Tool {
  /** For a tool that an MCP server offers, `<the server's toolId>.<its name>`. */
  readonly id: string;
  /** For such a tool, its server's entry with what is set for this tool laid over it. Limits follow `config.toolId`. */
  readonly config: ToolConfig;
  readonly effect: 'read' | 'write';
  readonly timeoutMs: number;
  /** A template reads `${event.…}`. */
  readonly usesEvent: boolean;
  /** Checks the arguments and fills the templates, with no I/O. Both values come from `parseVerbatim`. */
  prepare(args: unknown, event?: unknown): PreparedCall | ReachError;
}

export interface ToolRegistry {
  /** The tool, or why there is none. Waits for discovery of that tool's own server only. */
  resolve(toolId: string): Promise<Tool | ReachError>;
  /** Every tool, with one entry carrying the error for a server whose discovery failed. No secrets or endpoints. */
  describe(entryIds?: readonly string[]): Promise<ToolDescription[]>;
  /** Asks a configured tool's `healthCheckPath`: undefined if it is healthy, else the reason. */
  probe(toolId: string): Promise<string | undefined>;
  close(): Promise<void>;
}

export interface ToolRegistryOptions {
  tools: readonly ToolConfig[];
  /** The project folder, for relative paths. */
  dir: string;
  /** Where secrets come from. The registry never reads `process.env`. */
  env: Readonly<Record<string, string | undefined>>;
  maxResultBytes: number;
  /** Without it, web tools are disabled. */
  web?: WebHost;
}
