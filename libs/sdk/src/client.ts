import { current } from '#runtime';
import type { AgentExecutor, ToolCall, ToolResult } from './types.js';

export interface ReachClientOptions {
  /** A gateway's address. With it, executors get their tasks over HTTP, and need no project and no server's login. */
  url?: string;
  /** With `url`: a key with the execute scope. */
  apiKey?: string;
  /** With `url`: how long `stop` lets runs finish before it gives them back; default 30 minutes. */
  drainMs?: number;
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

/** Makes an agent's own service its host. Given no URL and no servers, it runs the whole platform embedded. */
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

  /** The gateway's address, once started. */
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
    const { options, executors } = this;
    // An unset variable behind `url` must not quietly start a platform of its own.
    this.starting ??=
      options.url === undefined && options.apiKey === undefined
        ? import('#launcher').then(({ launchForClient }) => launchForClient(options, executors))
        : import('./remote/start.js').then(({ startRemote }) => startRemote(options, executors));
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
