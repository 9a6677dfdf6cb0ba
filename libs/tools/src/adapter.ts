import type { ToolConfig } from '#config';
import type { Usage } from '#events';
import type { Scope } from '#templates';
import type { WebHost } from '#web';
import type { Call } from './call.js';
import type { Connections } from './http/connections.js';
import type { Secrets } from './secrets/secrets.js';

/** What the tools of one registry share. */
export interface Context {
  tools: readonly ToolConfig[];
  dir: string;
  /** Where programs are looked for. */
  searchPath: string;
  maxResultBytes: number;
  secrets: Secrets;
  connections: Connections;
  web?: WebHost;
}

/** How one type of tool talks to its downstream. Timeouts, redaction and the result's size are handled around it. */
export interface Adapter<Request = unknown> {
  /** The arguments' schema where the entry gives none. */
  inputSchema?: Record<string, unknown>;
  /** Does no I/O. Throws TemplateError or Failure. */
  fill(scope: Scope): Request;
  maxUsage?(request: Request): Usage | undefined;
  /** Resolves to the result's data. Calls `call.commit()` just before anything can take effect. */
  send(request: Request, call: Call): Promise<unknown>;
  close?(): Promise<void>;
}
