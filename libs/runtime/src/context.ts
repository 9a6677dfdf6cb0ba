import { acting, type CommonsContext } from '#commons';
import { parseJson, stringifyJson } from '#json';
import type { CallOptions, Card, Directory, Log, RunContext, Session, ToolResult } from '#sdk';
import { ReachFailure, type Invocation } from './invocation.js';
import type { Answer, Ask } from './protocol.js';

const valueOf = <T>({ value }: Answer): T => (value === undefined ? undefined : parseJson(value)) as T;
const optionalJson = (value: unknown): string | undefined => (value === undefined ? undefined : stringifyJson(value));

/** `ctx`, whose methods work also when taken off it. */
class Context implements RunContext {
  readonly #invocation: Invocation;
  #iterations = 0;
  #acting: CommonsContext | undefined;
  #previous: Record<string, unknown> | undefined;

  constructor(invocation: Invocation) {
    this.#invocation = invocation;
  }

  callTool = async <T>(
    toolId: string,
    args: unknown = {},
    { key, detach }: CallOptions = {},
  ): Promise<ToolResult<T>> => {
    let text: string;
    try {
      text = stringifyJson(args);
    } catch (cause) {
      const message = `The arguments are not JSON: ${(cause as Error).message}`;
      return {
        success: false,
        error: { code: 'INVALID_ARGUMENTS', message, retryable: false, stage: 'validate', toolId },
        costTimeMs: 0,
      };
    }
    return this.#ask({
      op: 'call',
      toolId: String(toolId),
      args: text,
      key: key == null ? undefined : String(key),
      detach: detach === true,
    });
  };

  toolDefinitions = ((format = 'openai', toolIds?: readonly string[]) =>
    this.#ask({
      op: 'definitions',
      format: String(format),
      toolIds: toolIds?.map(String),
    })) as RunContext['toolDefinitions'];

  step = async <T>(name: string, work: () => T | Promise<T>): Promise<T> => {
    const answer = await this.#invocation.ask({ op: 'step', name: String(name) });
    const key = answer.run;
    if (key === undefined) return valueOf(answer);
    let value: string | undefined;
    try {
      value = optionalJson(await this.#invocation.runStep(key, work));
    } catch (error) {
      await this.#ask({ op: 'step-failed', key, message: String(error) });
      throw error;
    }
    await this.#ask({ op: 'step-done', key, value });
    // Parsed back, so that the first execution sees exactly what later ones will.
    return valueOf({ value });
  };

  emit: RunContext['emit'] = async (event) => this.#ask({ op: 'emit', event: stringifyJson(event) });

  spawn: RunContext['spawn'] = async (agent, payload = {}, { budget } = {}) =>
    this.#ask({ op: 'spawn', agent: String(agent), payload: stringifyJson(payload), budget: optionalJson(budget) });

  delegate: RunContext['delegate'] = async (task) => {
    const { payload = {}, budget, ...need } = task ?? {};
    return this.#ask({
      op: 'delegate',
      need: stringifyJson(need),
      payload: stringifyJson(payload),
      budget: optionalJson(budget),
    });
  };

  waitForEvent: RunContext['waitForEvent'] = async (match, { timeoutMs } = {}) =>
    this.#ask({
      op: 'wait',
      match: stringifyJson(match),
      timeoutMs: timeoutMs === undefined ? undefined : Number(timeoutMs),
    });

  sleep = async (ms: number): Promise<void> => void (await this.#ask({ op: 'sleep', ms: Number(ms) }));

  iterate = (): Promise<void> => {
    const counted = this.#ask<void>({ op: 'iterate' });
    // The host keeps the count; this stops a loop that never yields to hear from it.
    if (++this.#iterations > this.#invocation.job.maxIterations) throw new RangeError('maxIterations is used up.');
    return counted;
  };

  stream = (chunk: unknown): void => this.#invocation.tell({ op: 'stream', chunk: stringifyJson(chunk) });

  get session(): Session {
    const set = async (name: string, value?: unknown): Promise<void> =>
      this.#ask({ op: 'session-set', name: String(name), value: optionalJson(value) });
    return { get: (name) => this.#ask({ op: 'session-get', name: String(name) }), set, delete: (name) => set(name) };
  }

  get directory(): Directory {
    const find: Directory['find'] = async (query = {}) =>
      this.#ask<Card[]>({ op: 'directory', value: stringifyJson(query) });
    return {
      find,
      card: async (agent) => (await find({ agent: String(agent) }))[0],
      rate: async (taskId, score) => void (await this.#ask({ op: 'rate', value: stringifyJson({ taskId, score }) })),
    };
  }

  get task(): RunContext['task'] {
    return this.#invocation.job.need;
  }

  get memory(): RunContext['memory'] {
    return this.#commons.memory;
  }

  get claim(): RunContext['claim'] {
    return this.#commons.claim;
  }

  get conflicts(): RunContext['conflicts'] {
    return this.#commons.conflicts;
  }

  get #commons(): CommonsContext {
    return (this.#acting ??= acting({
      ask: (what) => this.#ask(what),
      step: this.step,
      failure: (error) => new ReachFailure(error),
    }));
  }

  get previous(): Record<string, unknown> {
    return (this.#previous ??= Object.fromEntries(
      this.#invocation.job.previous.map(([agent, value]) => [agent, valueOf({ value })]),
    ));
  }

  get attempt(): number {
    return this.#invocation.job.attempt;
  }

  get signal(): AbortSignal {
    return this.#invocation.signal;
  }

  get log(): Log {
    const at = (level: 'debug' | 'info' | 'warn' | 'error') => (message: string, fields?: Record<string, unknown>) =>
      this.#invocation.tell({
        op: 'log',
        level,
        message: typeof message === 'string' ? message : stringifyJson(message),
        fields: optionalJson(fields),
      });
    return Object.assign(at('info'), { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') });
  }

  #ask<T>(what: Ask): Promise<T> {
    return this.#invocation.ask(what).then(valueOf<T>);
  }
}

export function contextFor(invocation: Invocation): RunContext {
  return new Context(invocation);
}
