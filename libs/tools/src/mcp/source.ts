import type { McpToolConfig } from '#config';
import type { Context } from '../adapter.js';
import { Call } from '../call.js';
import { errorOf, Failure } from '../failure.js';
import { openCredentials } from '../http/auth.js';
import { compileBase } from '../http/url.js';
import { compileCommand } from '../shell/command.js';
import type { Source } from '../source.js';
import { catalogueOf, type Catalogue } from './catalogue.js';
import { loadSdk, type Sdk } from './sdk.js';
import { Session, type SessionOptions, type Target } from './session.js';

const DISCOVERY_TIMEOUT_MS = 30_000;
/** A server that fails at once is not started again for every call. */
const PAUSE_AFTER_FAILURE_MS = 1000;

/** An MCP server: its session, made again when it ends, and the tools that it offers. */
class McpSource implements Source {
  private readonly target: () => Target;
  private readonly options: SessionOptions;
  private readonly sessions = new Set<Session>();
  private readonly closing = new AbortController();
  private session?: Session;
  private catalogue?: Catalogue;
  private stale = false;
  private pending?: Promise<void>;
  private failure?: { error: Failure; until: number };

  constructor(
    private readonly config: McpToolConfig,
    private readonly context: Context,
    sdk: Sdk,
  ) {
    const base = config.endpoint ? compileBase(config.endpoint, context.secrets) : undefined;
    const commandOf = compileCommand(config, context);
    this.target = context.secrets.derive((env) => (base ? base().origin + base().path : commandOf({ env })));
    const fromUrl = base?.().authorization ? { header: () => base().authorization! } : undefined;
    this.options = {
      sdk,
      config,
      context,
      credentials: openCredentials(config.auth, context) ?? fromUrl,
      limitMs: config.discoveryTimeoutMs ?? DISCOVERY_TIMEOUT_MS,
      onToolsChanged: () => (this.stale = true),
      onClosed: (session) => this.sessions.delete(session),
    };
  }

  async tools(): Promise<Catalogue> {
    if (this.stale || !this.isUsable(this.session)) await this.discovered();
    return this.catalogue!;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.sessions].map((session) => session.close()));
  }

  private async connected(): Promise<Session> {
    if (!this.isUsable(this.session)) await this.discovered();
    return this.session!;
  }

  /** A secret in a server's environment or URL rotates by starting a new session. */
  private isUsable(session: Session | undefined): session is Session {
    return !!session && !session.ended && JSON.stringify(session.target) === JSON.stringify(this.target());
  }

  private discovered(): Promise<void> {
    if (this.failure && performance.now() < this.failure.until) return Promise.reject(this.failure.error);
    return (this.pending ??= this.discover().finally(() => (this.pending = undefined)));
  }

  private async discover(): Promise<void> {
    const previous = this.session;
    const session = this.isUsable(previous) ? previous : new Session(this.target(), this.options);
    if (session !== previous) this.session?.retire();
    const call = new Call({ timeoutMs: this.options.limitMs, signal: this.closing.signal });
    this.sessions.add(session);
    try {
      this.catalogue = await call.run(async () => {
        if (session !== previous) await session.connect(call);
        this.stale = false;
        const listed = await session.list(call);
        call.stage = 'check';
        return catalogueOf(this.config, listed, this.context, () => this.connected());
      });
      this.session = session;
    } catch (thrown) {
      session.retire();
      const error = this.explain(thrown, call.stage, session.stderr.bytes().toString().trim());
      this.failure = { error, until: performance.now() + PAUSE_AFTER_FAILURE_MS };
      throw error;
    }
  }

  private explain(thrown: unknown, step: string, stderr: string): Failure {
    const error = errorOf(thrown);
    const timedOut = error.code === 'TIMEOUT';
    const cause = timedOut ? `No answer within ${error.limit} ms.` : error.message;
    return new Failure({
      ...error,
      stage: 'discover',
      budget: timedOut ? 'discoveryTimeoutMs' : undefined,
      message: `Discovery of MCP server ${this.config.toolId} failed at ${step}. ${cause}${stderr && ` It printed: ${stderr}`}`,
    });
  }
}

export async function openMcp(config: McpToolConfig, context: Context): Promise<Source> {
  return new McpSource(config, context, await loadSdk());
}
