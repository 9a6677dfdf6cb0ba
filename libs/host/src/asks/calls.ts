import { randomUUID } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { budgetExceeded, MAX_INVALID_CALLS, outOfTime } from '#budgets';
import { toolResultText, type Answered, type Reply, type ToolReply, type ToolRequest } from '#calls';
import { permanent, type ReachError } from '#events';
import { subjectOf, type Span } from '#flows';
import { Occurrences } from '#idempotency';
import {
  canonicalJson,
  digest,
  isLargerThan,
  nestsDeeperThan,
  parseVerbatim,
  RawJson,
  stringifyJson,
  type JsonText,
} from '#json';
import type { Answer, Ask } from '#runtime';
import type { ToolFailure } from '../result.js';
import { whenToolDown } from '../screen.js';
import { Stopped, type Asks } from './asks.js';

type CallAsk = Extract<Ask, { op: 'call' }>;

/** Failures that say something about the call itself, so that a later execution should see them again. */
const REMEMBERED = /^(TOOL_FAILED|REPEATED_FAILURE|RESULT_TOO_LARGE|QUOTA_|CONFIRMATION_)/;

/** One execution's tool calls: their identities, the guards that need no proxy, and what each reply means for the run. */
export class Calls {
  lastFailure: ToolFailure | undefined;
  private readonly name = randomUUID();
  private readonly occurrences = new Occurrences();
  /** The keys of the calls issued so far, by tool. */
  private readonly issued = new Map<string, string[]>();
  private invalidInARow = 0;
  private overBudget = false;

  constructor(private readonly asks: Asks) {}

  get any(): boolean {
    return this.issued.size > 0;
  }

  markIssued(toolId: string, key: string): void {
    const keys = this.issued.get(toolId);
    if (!keys) this.issued.set(toolId, [key]);
    else if (!keys.includes(key)) keys.push(key);
  }

  async call(ask: CallAsk, answer: (answer: Answer) => void): Promise<Answer | undefined> {
    const { asks } = this;
    const { memory, spans, execution } = asks;
    const toolId = asks.definitions.toolIdOf(ask.toolId.slice(0, 256));
    const oversized = this.refuseOversized(toolId, ask.args);
    if (oversized) return this.answerWith(spans.open('tool', toolId), { kind: 'result', error: oversized, costMs: 0 });

    const fingerprint = digest(toolId, canonicalJson(parseVerbatim(ask.args)));
    const name = ask.key === undefined ? `${ask.scope ?? execution.task.run}.${fingerprint}` : undefined;
    const occurrence = name === undefined ? 0 : this.occurrences.take(name);
    const key = name === undefined ? `${execution.task.run}.key.${digest(toolId, ask.key!)}` : `${name}.${occurrence}`;
    const free = (): void => (name === undefined ? undefined : this.occurrences.free(name, occurrence));
    this.markIssued(toolId, key);
    asks.steps.noteCall(ask.scope, toolId, key);

    const recalled = memory.replay(key);
    if (recalled) asks.counts.inheritToolCall();
    if (recalled?.kind === 'failure') {
      free();
      const error = JSON.parse(recalled.value) as ReachError;
      this.lastFailure = { error, latest: true };
      return { value: toolResultText({ error, costMs: 0 }, undefined) };
    }
    if (recalled) return { value: toolResultText({ costMs: 0 }, recalled.value) };

    const span = spans.open('tool', toolId, ask.args);
    const warned = this.overBudget;
    const { reply, body } = await this.send(ask, {
      toolId,
      key,
      fingerprint,
      issued: name === undefined ? undefined : [],
    });
    if (reply.kind !== 'result' || this.waitsForGate(reply)) return this.putOff(span, toolId, key, reply, answer);
    const { error } = reply;
    if (error) free();
    if (error && !error.retryable && REMEMBERED.test(error.code))
      memory.note({ key, kind: 'failure', value: JSON.stringify(error) });
    else if (!error && reply.effect === 'read' && !reply.detached) memory.note({ key, kind: 'read', value: body! });
    return this.answerWith(span, reply, body, warned);
  }

  private refuseOversized(toolId: string, args: JsonText): ReachError | undefined {
    const { argumentBytes, nesting } = this.asks.execution.host.platform.settings.limits;
    const invalid = (message: string): ReachError =>
      permanent('INVALID_ARGUMENTS', message, { stage: 'validate', toolId });
    if (isLargerThan(args, argumentBytes))
      return invalid(`The arguments are over ${argumentBytes} bytes (limits.argumentBytes).`);
    return nestsDeeperThan(args, nesting)
      ? invalid(`The arguments nest deeper than ${nesting} levels (limits.nesting).`)
      : undefined;
  }

  private async send(
    { args, detach }: CallAsk,
    identity: Pick<ToolRequest, 'toolId' | 'key' | 'fingerprint' | 'issued'>,
  ): Promise<Answered> {
    const { asks } = this;
    const { memory, counts, execution } = asks;
    const { host, task } = execution;
    const { toolId } = identity;
    const error = await counts.takeToolCall(toolId);
    if (error) return { reply: { kind: 'result', error, costMs: 0 } };
    // Calls issued in one tick are judged together, so each waits until the others are on the list.
    if (memory.wasRecalled) await nextTurn();
    const isRead = host.tools.reads.has(toolId) && !detach;
    if (!isRead && !memory.riders) await memory.save();

    for (;;) {
      const time = execution.timeLeft();
      if (time.leftMs <= 0) asks.halt(outOfTime(time, { stage: 'admit', toolId }));
      const memos = isRead || !memory.hasUnsaved ? undefined : memory.riders;
      const event = host.tools.needEvent.has(toolId)
        ? stringifyJson({ ...task.flow.event, payload: new RawJson(task.payload) })
        : undefined;
      const issued = isRead ? undefined : identity.issued && [...this.issued.get(toolId)!];
      const request = {
        op: 'call',
        ...identity,
        issued,
        execution: this.name,
        time,
        subject: subjectOf(task.flow),
        detach: detach || undefined,
        event,
        memos,
      } as const;
      const answered = await asks.request(request, args, isRead);
      const { reply } = answered;
      if (reply.kind === 'needs-event') {
        host.tools.needEvent.add(toolId);
        continue;
      }
      if (reply.kind !== 'result' || reply.recorded || reply.gate) counts.returnToolCall();
      if (reply.kind !== 'result') return answered;
      if (reply.recorded) counts.inheritToolCall();
      if (reply.effect) host.tools.reads[reply.effect === 'read' ? 'add' : 'delete'](toolId);
      if (reply.saved && memos) memory.saved(memos);
      counts.add(reply);
      return answered;
    }
  }

  /** Work that depends on a tool waits for it. Any other call just fails fast. */
  private waitsForGate({ gate }: ToolReply): boolean {
    const { agent, run } = this.asks.execution;
    return gate !== undefined && agent.toolGates.includes(gate) && whenToolDown(run, gate) !== undefined;
  }

  private putOff(span: Span, toolId: string, key: string, reply: Reply, answer: (answer: Answer) => void): undefined {
    const { spans, waits, execution } = this.asks;
    spans.close(span, reply.kind === 'result' ? 'held' : reply.kind);
    if (reply.kind === 'later') waits.add({ kind: 'tool', key, target: toolId, ms: reply.ms });
    else if (reply.kind === 'unconfirmed')
      waits.add({ kind: 'confirmation', key: reply.confirmationId, target: toolId, id: reply.confirmationId });
    else if (reply.kind === 'paused') waits.hold({ kind: 'held', gate: reply.gate });
    else if (reply.kind === 'result') waits.hold(whenToolDown(execution.run, reply.gate!)!);
    else if (reply.kind === 'duplicate')
      this.asks.force(reply, permanent('DUPLICATE', `Event ${reply.of} holds the business key.`));
    answer({ pending: true });
    return undefined;
  }

  private answerWith(span: Span, reply: ToolReply, body?: JsonText, warned = false): Answer {
    const { asks } = this;
    const { error, usage } = reply;
    const status = error ? 'failed' : reply.detached ? 'detached' : reply.recorded ? 'recorded' : 'succeeded';
    asks.spans.close(span, status, { error, usage });
    if (error) this.lastFailure = { error, latest: true };
    else if (this.lastFailure) this.lastFailure.latest = false;
    this.invalidInARow = error?.code === 'INVALID_ARGUMENTS' ? this.invalidInARow + 1 : 0;
    if (error) this.enforce(error, warned);
    return { value: toolResultText(reply, body) };
  }

  /** Some failures end the run whatever the executor would make of them. */
  private enforce(error: ReachError, warned: boolean): void {
    const { asks } = this;
    if (error.code === 'REPLAY_DIVERGED' && !asks.memory.wasRecalled) {
      // This execution did not know of the earlier one. The next will replay what that one read.
      asks.force({ kind: 'released' }, error);
      throw new Stopped();
    }
    if (error.code === 'OUTCOME_UNKNOWN' || error.code === 'REPLAY_DIVERGED') asks.halt(error, true);
    if (this.invalidInARow >= MAX_INVALID_CALLS) {
      const used = { limit: MAX_INVALID_CALLS, used: this.invalidInARow, stage: 'validate', toolId: error.toolId };
      const stop = budgetExceeded('input', 'invalid calls in a row', used);
      asks.halt({ ...stop, field: error.field, message: `${stop.message} The last: ${error.message}` });
    }
    // A refusal lets the executor wind up. One that has heard it and is refused again is stopped.
    if (error.code === 'BUDGET_EXCEEDED' && warned) asks.halt(error);
    this.overBudget ||= error.code === 'BUDGET_EXCEEDED';
  }
}
