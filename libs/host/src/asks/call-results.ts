import { toolResultText, type ToolReply } from '#calls';
import type { ReachError } from '#events';
import type { JsonText } from '#json';
import type { Memory } from './memory.js';

/** Failures that say something about the call itself, so that every later attempt should see them again. */
const LASTING = /^(TOOL_FAILED|REPEATED_FAILURE|RESULT_TOO_LARGE|QUOTA_|CONFIRMATION_)/;

export interface CallResult {
  /** The ToolResult that the executor sees. */
  text: JsonText;
  error?: ReachError;
}

/**
 * Keeps what calls answered and gives it to later executions to the letter, `costTimeMs` included. An agent shows
 * its results to a model, and a prompt that differs by one digit is a new call with a new answer.
 */
export class CallResults {
  /** By key. A call that failed is tried again under the same one. */
  private failures: Map<string, number> | undefined;

  constructor(
    private readonly memory: Pick<Memory, 'replay' | 'note'>,
    private readonly attempt: number,
  ) {}

  replay(key: string): CallResult | undefined {
    const { memory } = this;
    const failed = memory.replay(this.failureKey(key, true)) ?? memory.replay(this.failureKey(key, false));
    if (failed) {
      this.countFailure(key);
      return { text: failed.value, error: (JSON.parse(failed.value) as { error: ReachError }).error };
    }
    const recalled = memory.replay(key);
    // The run went on without the result, and must do so again although the write may since have been made.
    const seen = memory.replay(`${key}.detached`) ?? recalled;
    if (seen?.kind !== 'write') return seen && { text: seen.value };
    return { text: toolResultText({ costMs: Number(memory.replay(`${key}.cost`)?.value ?? 0) }, seen.value) };
  }

  keep(key: string, reply: ToolReply, body: JsonText | undefined): CallResult {
    const { memory } = this;
    const { error } = reply;
    const text = toolResultText(reply, body);
    if (error) {
      // Any other failure is seen again only on a resume: a new attempt is there to try it afresh.
      const lasting = !error.retryable && LASTING.test(error.code);
      if (!needsPerson(error)) memory.note({ key: this.failureKey(key, lasting), kind: 'failure', value: text });
      this.countFailure(key);
    } else if (reply.detached) memory.note({ key: `${key}.detached`, kind: 'read', value: text });
    else if (reply.effect === 'read') memory.note({ key, kind: 'read', value: text });
    // The journal has a write's result.
    else memory.note({ key: `${key}.cost`, kind: 'read', value: String(Math.round(reply.costMs)) });
    return { text, error };
  }

  private failureKey(key: string, lasting: boolean): string {
    return `${key}.failure.${this.failures?.get(key) ?? 0}${lasting ? '' : `.${this.attempt}`}`;
  }

  private countFailure(key: string): void {
    (this.failures ??= new Map()).set(key, (this.failures.get(key) ?? 0) + 1);
  }
}

export function needsPerson({ code }: ReachError): boolean {
  return code === 'OUTCOME_UNKNOWN' || code === 'REPLAY_DIVERGED';
}
