import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import type { McpToolConfig } from '#config';
import type { JsonObject } from '#json';
import { within } from '#support';
import type { Context } from '../adapter.js';
import type { Call } from '../call.js';
import { CappedBytes } from '../capped.js';
import { failed } from '../failure.js';
import type { Credentials } from '../http/auth.js';
import type { Command } from '../shell/command.js';
import { CALL_HEADER, maxMessageBytes, openFetch } from './fetch.js';
import type { Client, Sdk, Tool, Transport } from './sdk.js';

const MAX_TOOLS = 10_000;
const MAX_STDERR_BYTES = 2048;
const GOODBYE_MS = 1000;
/** An older stdio server may never answer the question of which revision it speaks. */
const STDIO_PROBE_MS = 5000;

/** A command to start, or a URL. */
export type Target = Command | string;

/** One connection to an MCP server. */
export class Session {
  /** It takes no further calls. */
  ended = false;
  readonly stderr = new CappedBytes(MAX_STDERR_BYTES);
  readonly sdk: Sdk;
  private readonly client: Client;
  private readonly transport: Transport;
  private readonly calls = new Map<string, Call>();
  private sequence = 0;
  private closing?: Promise<void>;
  private readonly onClosed: (session: Session) => void;

  constructor(
    readonly target: Target,
    { sdk, config, context, credentials, limitMs, onToolsChanged, onClosed }: SessionOptions,
  ) {
    const probe = typeof target === 'string' ? {} : { timeoutMs: Math.min(STDIO_PROBE_MS, limitMs / 2) };
    this.sdk = sdk;
    this.client = new sdk.Client(
      { name: 'agent-reach', version: '1' },
      {
        versionNegotiation: { mode: 'auto', probe },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onToolsChanged } },
      },
    );
    this.onClosed = onClosed;
    this.client.onclose = () => queueMicrotask(() => this.retire());
    this.transport =
      typeof target === 'string'
        ? new sdk.StreamableHTTPClientTransport(new URL(target), {
            fetch: openFetch(config, context, credentials, this.calls),
          })
        : this.stdio(target, context);
  }

  private stdio({ program, ...command }: Command, context: Context): Transport {
    const maxBufferSize = maxMessageBytes(context);
    // Inherited, standard error would go to our log unredacted.
    const transport = new StdioClientTransport({ ...command, command: program, stderr: 'pipe', maxBufferSize });
    transport.stderr?.on('data', (chunk: Buffer) => this.stderr.add(chunk));
    return transport;
  }

  connect(call: Call): Promise<void> {
    return this.client.connect(this.transport, limitsOf(call));
  }

  /** Pages by itself, because the SDK's own walk ends quietly when a cursor repeats. */
  async list(call: Call): Promise<Tool[]> {
    const tools: Tool[] = [];
    const seen = new Set<string>();
    let cursor: string | undefined;
    do {
      call.stage = `list page ${seen.size + 1}`;
      const page = await this.client.request({ method: 'tools/list', params: { cursor } }, limitsOf(call));
      for (const tool of page.tools) tools.push(tool);
      cursor = page.nextCursor || undefined;
      if (seen.has(cursor!) || tools.length > MAX_TOOLS) throw failed('The list of tools does not end.', false);
      seen.add(cursor!);
    } while (cursor);
    return tools;
  }

  async call(
    { name, inputSchema }: Tool,
    args: JsonObject,
    meta: JsonObject | undefined,
    call: Call,
  ): Promise<JsonObject> {
    const id = String(this.sequence++);
    this.calls.set(id, call);
    try {
      if (typeof this.target !== 'string') call.commit();
      // With no output schema, the SDK does not turn a write that succeeded into an error.
      const options = { ...limitsOf(call), toolDefinition: { name, inputSchema }, headers: { [CALL_HEADER]: id } };
      return await this.client.callTool({ name, arguments: args, ...(meta && { _meta: meta }) }, options);
    } finally {
      this.calls.delete(id);
      if (this.ended) this.retire();
    }
  }

  /** Closes once the calls under way have finished. */
  retire(): void {
    this.ended = true;
    if (this.calls.size === 0) void this.close();
  }

  close(): Promise<void> {
    this.ended = true;
    return (this.closing ??= this.leave()
      .catch(() => undefined)
      .finally(() => this.onClosed(this)));
  }

  private async leave(): Promise<void> {
    if (this.transport.terminateSession) {
      await within(GOODBYE_MS, this.transport.terminateSession()).catch(() => undefined);
    }
    await this.transport.close();
  }
}

export interface SessionOptions {
  sdk: Sdk;
  config: McpToolConfig;
  context: Context;
  credentials?: Credentials;
  limitMs: number;
  onToolsChanged(): void;
  onClosed(session: Session): void;
}

/** Our own limit is the one that fires, because it knows the stage. */
const limitsOf = (call: Call): { signal: AbortSignal; timeout: number } => ({
  signal: call.signal,
  timeout: Math.min(call.remainingMs + 1000, 2 ** 31 - 1),
});
