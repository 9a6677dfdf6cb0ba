import { current } from '#runtime';
import type { AgentExecutor, ToolCall, ToolResult } from './types.js';

export interface ReachClientOptions {
  /** The project's reach.config file or its folder; default the working directory. */
  configPath?: string;
  /** Embedded only; default REACH_PORT, or 8080. */
  port?: number;
  /** Embedded only; default `.reach` in the project. */
  data?: string;
}

interface Started {
  url?: string;
  apiKey?: string;
  stop(): Promise<void>;
}

/** Makes an agent's own service its host. With no servers configured, it runs the whole platform embedded. */
export class ReachClient {
  private readonly executors: AgentExecutor[] = [];
  private starting: Promise<Started> | undefined;
  private started: Started | undefined;

  constructor(private readonly options: ReachClientOptions = {}) {}

  /** Inside `handle`, the same as `ctx.callTool`. */
  static callTool<T = unknown>(...call: ToolCall): Promise<ToolResult<T>> {
    const ctx = current.getStore()?.ctx;
    if (!ctx) return Promise.reject(new Error("ReachClient.callTool works only inside an executor's handle()."));
    return ctx.callTool<T>(...call);
  }

  /** The embedded gateway's address, once started. */
  get url(): string | undefined {
    return this.started?.url;
  }

  /** The embedded gateway's admin key, once started. */
  get apiKey(): string | undefined {
    return this.started?.apiKey;
  }

  registerExecutor(executor: AgentExecutor | (new () => AgentExecutor)): this {
    if (this.starting) throw new Error('Register executors before start().');
    this.executors.push(typeof executor === 'function' ? new executor() : executor);
    return this;
  }

  /** Resolves once events are being taken. */
  async start(): Promise<void> {
    // Loaded late, so that importing the SDK costs an executor next to nothing.
    this.starting ??= import('#launcher').then(({ launchForClient }) => launchForClient(this.options, this.executors));
    try {
      this.started = await this.starting;
    } catch (error) {
      this.starting = undefined;
      throw error;
    }
  }

  /** Lets the runs under way finish first. */
  async stop(): Promise<void> {
    const starting = this.starting;
    this.starting = this.started = undefined;
    await (await starting)?.stop();
  }
}
