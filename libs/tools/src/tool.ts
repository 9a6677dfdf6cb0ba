import { requestSites, toolEffect, toolTimeoutMs, type ToolConfig } from '#config';
import type { ReachError } from '#events';
import { isLargerThan, stringifyJson } from '#json';
import type { Adapter, Context } from './adapter.js';
import { Call } from './call.js';
import { errorOf, reportOf, tooLarge } from './failure.js';
import type { PreparedCall, SendOptions, SendResult, Tool } from './port.js';
import { compileCheck } from './schema.js';

/** Stands in while the arguments are checked, which is before a write has its token. */
const UNSENT = { token: 'unsent' };

/** What every type of tool has in common, around its adapter. */
export class AdaptedTool implements Tool {
  readonly effect: 'read' | 'write';
  readonly timeoutMs: number;
  readonly usesEvent: boolean;
  readonly inputSchema?: Record<string, unknown>;
  private readonly usesToken: boolean;
  private readonly check?: (args: unknown) => void;

  constructor(
    readonly id: string,
    readonly config: ToolConfig,
    private readonly adapter: Adapter,
    private readonly context: Context,
  ) {
    const roots = requestSites(config).flatMap((site) => [...site.compile().roots]);
    const { keyTemplate, quota, givesBack } = config;
    this.effect = toolEffect(config);
    this.timeoutMs = toolTimeoutMs(config);
    const guards = [keyTemplate, quota?.name, quota?.key, quota?.stockTemplate, ...Object.values(givesBack ?? {})];
    this.usesEvent = roots.includes('event') || guards.join().includes('${event');
    this.usesToken = roots.includes('call');
    this.inputSchema = config.inputSchema ?? adapter.inputSchema;
    this.check = config.inputSchema && compileCheck(config.inputSchema);
  }

  prepare(payload: unknown, event?: unknown): PreparedCall | ReachError {
    const { adapter } = this;
    const { secrets } = this.context;
    try {
      this.check?.(payload);
      const env = secrets.values;
      const request = adapter.fill({ payload, event, env, call: UNSENT });
      // What has been reserved for must be what is sent.
      const maxUsage = adapter.maxUsage?.(request);
      const current = ({ token }: SendOptions): unknown =>
        this.usesToken || (env !== secrets.values && !maxUsage)
          ? adapter.fill({ payload, event, env: secrets.values, call: { token } })
          : request;
      return { maxUsage, send: (options) => this.send(current, options) };
    } catch (thrown) {
      return reportOf(thrown, this.id, secrets.redactor);
    }
  }

  private async send(current: (options: SendOptions) => unknown, options: SendOptions): Promise<SendResult> {
    const call = new Call(options);
    try {
      const data = await call.run(() => this.adapter.send(current(options), call));
      call.succeeded = true;
      return this.answer(data, call);
    } catch (thrown) {
      return this.failure(thrown, call);
    }
  }

  private answer(value: unknown, { usage }: Call): SendResult {
    const { secrets, maxResultBytes } = this.context;
    const data = secrets.redactor.json(stringifyJson(value));
    if (isLargerThan(data, maxResultBytes)) throw tooLarge(maxResultBytes);
    return usage ? { ok: true, data, usage } : { ok: true, data };
  }

  private failure(thrown: unknown, call: Call): SendResult {
    const { code } = errorOf(thrown);
    if (call.succeeded && this.effect === 'write') {
      const resultOmitted = code === 'RESULT_TOO_LARGE' ? 'too-large' : 'unreadable';
      return { ok: true, data: stringifyJson({ resultOmitted }), usage: call.usage };
    }
    const data = code === 'TIMEOUT' ? call.lastResort?.() : undefined;
    if (data !== undefined) return { ok: true, data: stringifyJson(data), usage: call.usage };
    const error = { stage: call.stage, ...reportOf(thrown, this.id, this.context.secrets.redactor) };
    return { ok: false, error, notApplied: !call.maybeApplied, usage: call.usage };
  }
}
