import { permanent } from '#events';
import { cut, type Span } from '#flows';
import { Occurrences } from '#idempotency';
import { digest, isLargerThan, type JsonText } from '#json';
import type { Answer, Ask } from '#runtime';
import type { Asks } from './asks.js';
import { sessionNameOf } from './session-name.js';

type AskOf<Op> = Extract<Ask, { op: Op }>;

interface RunningStep {
  name: string;
  occurrence: number;
  parent: string | undefined;
  span: Span;
  /** The calls made within it. An execution that skips the step has repeated them. */
  calls: [toolId: string, key: string][];
}

/** What an execution does once and later ones replay: steps, iterations and session access. */
export class Steps {
  private readonly occurrences = new Occurrences();
  private readonly running = new Map<string, RunningStep>();

  constructor(private readonly asks: Asks) {}

  begin({ name: given, scope }: AskOf<'step'>): Answer {
    const { key, name, occurrence } = this.next(scope, 'step', given);
    const recalled = this.asks.memory.replay(key);
    if (!recalled) {
      this.running.set(key, { name, occurrence, parent: scope, span: this.asks.spans.open('step', given), calls: [] });
      return { run: key };
    }
    const [calls, value] = cut(recalled.value);
    for (const [toolId, callKey] of JSON.parse(calls) as RunningStep['calls']) {
      this.asks.calls.markIssued(toolId, callKey);
      this.noteCall(scope, toolId, callKey);
    }
    return { value: value || undefined };
  }

  async end(ask: AskOf<'step-done' | 'step-failed'>): Promise<Answer> {
    const { memory, spans } = this.asks;
    const step = this.running.get(ask.key);
    if (!step) return { error: permanent('INVALID_ARGUMENTS', 'No step with that key is running.') };
    this.running.delete(ask.key);
    if (ask.op === 'step-failed') {
      this.occurrences.free(step.name, step.occurrence);
      spans.close(step.span, 'failed', { error: permanent('STEP_FAILED', ask.message.slice(0, 500)) });
      return {};
    }
    this.refuseOversized(ask.value, "A step's result");
    memory.note({ key: ask.key, kind: 'step', value: `${JSON.stringify(step.calls)}\t${ask.value ?? ''}` });
    await memory.save();
    spans.close(step.span, 'succeeded');
    return {};
  }

  noteCall(scope: string | undefined, toolId: string, key: string): void {
    for (let step = this.running.get(scope!); step; step = this.running.get(step.parent!))
      step.calls.push([toolId, key]);
  }

  async iterate({ scope }: AskOf<'iterate'>): Promise<Answer> {
    const { memory, counts } = this.asks;
    const { key } = this.next(scope, 'iterate', '');
    if (memory.replay(key)) return {};
    const error = await counts.takeIteration();
    if (error) this.asks.halt(error);
    memory.note({ key, kind: 'read', value: 'null' });
    return {};
  }

  async session(ask: AskOf<'session-get' | 'session-set'>): Promise<Answer> {
    const { memory, execution } = this.asks;
    const session = sessionNameOf(execution.task.flow);
    if (session === undefined)
      return { error: permanent('NO_SESSION', 'ctx.session needs an event with an orderKey or a correlationId.') };
    const { key } = this.next(ask.scope, ask.op, ask.name);
    const recalled = memory.replay(key);
    if (recalled) return { value: cut(recalled.value)[1] || undefined };

    const change = ask.op === 'session-set';
    if (change) this.refuseOversized(ask.value, "A session's value");
    if (change && !memory.riders) await memory.save();
    const memos = change ? [...(memory.riders ?? []), { key, kind: 'step', value: 'set' } as const] : undefined;
    const { reply, body } = await this.asks.request(
      { op: 'session', session, name: ask.name, change, memos },
      change ? ask.value : undefined,
    );
    if ('error' in reply && reply.error) return { error: reply.error };
    if (memos) memory.saved(memos);
    else memory.note({ key, kind: 'read', value: `got\t${body ?? ''}` });
    return { value: body || undefined };
  }

  private next(
    scope: string | undefined,
    kind: string,
    given: string,
  ): { key: string; name: string; occurrence: number } {
    const name = digest(scope ?? this.asks.execution.task.run, kind, given);
    const occurrence = this.occurrences.take(name);
    return { key: `${name}.${occurrence}`, name, occurrence };
  }

  private refuseOversized(value: JsonText | undefined, what: string): void {
    const { resultBytes } = this.asks.execution.host.platform.settings.limits;
    if (value !== undefined && isLargerThan(value, resultBytes)) {
      this.asks.halt(permanent('RESULT_TOO_LARGE', `${what} is over ${resultBytes} bytes (limits.resultBytes).`));
    }
  }
}
