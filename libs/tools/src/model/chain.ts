import { toolTimeoutMs } from '#config';
import type { Usage } from '#events';
import { stringifyJson, type JsonObject } from '#json';
import { log } from '#support';
import { Call } from '../call.js';
import { errorOf, Failure, reportOf, timedOut } from '../failure.js';
import type { Sent } from '../port.js';
import type { Redactor } from '../secrets/redactor.js';
import type { Link, Plan } from './link.js';
import type { Reply } from './shape.js';

export interface Step {
  link: Link;
  plan: Plan;
}

export const NO_USAGE: Usage = { tokens: 0, costMicroUsd: 0 };

export const addUsage = (a: Usage, b: Usage): Usage => ({
  tokens: a.tokens + b.tokens,
  costMicroUsd: a.costMicroUsd + b.costMicroUsd,
});

export const worstCase = ({ link, plan }: Step): Usage => link.usage(plan.maxInputTokens, plan.maxOutputTokens);

const countOr = (count: unknown, otherwise: number): number =>
  Number.isSafeInteger(count) && (count as number) >= 0 ? (count as number) : otherwise;

/** One call's way down a fallback chain, under the call's one deadline. */
export class ChainRun {
  /** The caller has seen text, which another model could not continue. */
  private spoke = false;

  constructor(
    private readonly call: Call,
    private readonly redactor: Redactor,
    private readonly fixedReply: string | undefined,
  ) {
    call.usage = NO_USAGE;
    call.lastResort = () => this.lastResort();
  }

  async run(steps: Step[]): Promise<JsonObject> {
    let failure: unknown;
    for (const [at, step] of steps.entries()) {
      const { config } = step.link;
      const pass = await this.call.options.admitModel?.(config);
      if (pass && 'code' in pass) {
        // What went wrong with a model that was asked says more than why another was not.
        failure ??= new Failure(pass);
        continue;
      }
      let sent: Sent | undefined;
      try {
        if (this.call.stopped) throw this.call.stopped;
        const result = await this.attempt(step, steps.length - at).catch((thrown: unknown) => {
          sent = { ok: false, error: errorOf(thrown) };
          throw thrown;
        });
        sent = { ok: true };
        return result;
      } catch (thrown) {
        if (this.call.stopped || this.spoke) throw thrown;
        failure = thrown;
        const { toolId, code, message } = reportOf(thrown, config.toolId, this.redactor);
        if (at < steps.length - 1 || this.fixedReply) log.warn({ toolId, code }, `Falling back. ${message}`);
      } finally {
        void pass?.leave(sent);
      }
    }
    if (this.call.stopped) throw this.call.stopped;
    const reply = this.lastResort();
    if (!reply) throw failure;
    return reply;
  }

  private lastResort(): JsonObject | undefined {
    if (!this.fixedReply || this.spoke) return undefined;
    this.emit(this.fixedReply);
    const usage = { inputTokens: 0, outputTokens: 0, ...this.call.usage };
    return { text: this.fixedReply, toolCalls: [], finishReason: 'fallback', usage };
  }

  private emit(text: string): void {
    this.spoke = true;
    try {
      this.call.options.onChunk?.(text);
    } catch (error) {
      log.warn({ error }, "A listener to a model's text failed");
    }
  }

  /** Each model gets an equal share of the time left, unless it says otherwise or has begun to answer. */
  private async attempt(step: Step, stepsLeft: number): Promise<JsonObject> {
    const { call } = this;
    const { config } = step.link;
    const leg = new Call({ timeoutMs: call.options.timeoutMs }, call);
    const shareMs = Math.min(config.attemptTimeoutMs ?? Math.ceil(call.remainingMs / stepsLeft), toolTimeoutMs(config));
    const giveUp = (): unknown => this.spoke || leg.stop(timedOut(leg.stage, shareMs, leg.usedMs, 'attemptTimeoutMs'));
    const timer = shareMs < call.remainingMs ? setTimeout(giveUp, shareMs) : undefined;
    const spent = call.usage!;
    // A request that got no full answer may still be billed in full.
    const chargeUnanswered = (): void => {
      call.usage = leg.maybeApplied ? addUsage(spent, worstCase(step)) : spent;
    };
    call.onStop = (reason) => {
      chargeUnanswered();
      leg.stop(reason);
    };
    const stream = call.options.onChunk && this.redactor.stream((text) => this.emit(text));
    try {
      const reply = await leg.run(() => step.link.ask(step.plan, leg, stream?.write));
      stream?.end();
      return this.result(step, reply, spent);
    } catch (error) {
      chargeUnanswered();
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private result({ link, plan }: Step, reply: Reply, spent: Usage): JsonObject {
    const { text, toolCalls } = reply;
    const answerBytes = Buffer.byteLength(stringifyJson([text, toolCalls]));
    const inputTokens = countOr(reply.inputTokens, plan.maxInputTokens);
    const outputTokens = countOr(reply.outputTokens, Math.min(plan.maxOutputTokens, answerBytes));
    this.call.usage = addUsage(spent, link.usage(inputTokens, outputTokens));
    return {
      text,
      toolCalls,
      finishReason: reply.finishReason === 'stop' && toolCalls.length > 0 ? 'tool_calls' : reply.finishReason,
      model: plan.body.model,
      trimmedMessages: plan.trimmedMessages || undefined,
      usage: { inputTokens, outputTokens, ...this.call.usage },
    };
  }
}
