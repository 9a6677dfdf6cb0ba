import { randomBytes } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { budgetExceeded, MAX_INVALID_CALLS, outOfTime } from '#budgets';
import {
  fingerprintOf,
  oversizedArguments,
  spanStatusOf,
  toolResultText,
  type Answered,
  type Reply,
  type ToolReply,
  type ToolRequest,
} from '#calls';
import { declaredTool } from '#config';
import { permanent, type ReachError } from '#events';
import { subjectOf, type Span } from '#flows';
import { Occurrences } from '#idempotency';
import { digest, RawJson, stringifyJson } from '#json';
import type { Answer, Ask } from '#runtime';
import type { ToolFailure } from '../result.js';
import { whenToolDown } from '../screen.js';
import { Stopped, type Asks } from './asks.js';
import { CallResults, needsPerson, type CallResult } from './call-results.js';

type CallAsk = Extract<Ask, { op: 'call' }>;

/** A call refused so was never counted. */
const UNCOUNTED = new Set<string | undefined>(['BUDGET_EXCEEDED', 'CIRCUIT_OPEN']);

const PROCESS = randomBytes(9).toString('base64url');
let executions = 0;

/** One execution's tool calls: their identities, the guards that need no proxy, and what each reply means for the run. */
export class Calls {
  lastFailure: ToolFailure | undefined;
  private readonly name = PROCESS + (++executions).toString(36);
  private readonly occurrences = new Occurrences();
  /** The keys of the calls issued so far, by tool. */
  private readonly issued = new Map<string, string[]>();
  private results: CallResults | undefined;
  private invalidInARow = 0;
  private overBudget = false;
  private sentAny = false;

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
    const oversized = oversizedArguments(toolId, ask.args, execution.host.platform.settings.limits);
    if (oversized) {
      spans.close(spans.open('tool', toolId), 'failed', { error: oversized });
      return this.answerWith({ text: toolResultText({ error: oversized, costMs: 0 }, undefined), error: oversized });
    }

    const fingerprint = fingerprintOf(toolId, ask.args);
    const name = ask.key === undefined ? `${ask.scope ?? execution.task.run}.${fingerprint}` : undefined;
    const occurrence = name === undefined ? 0 : this.occurrences.take(name);
    const key = name === undefined ? `${execution.task.run}.key.${digest(toolId, ask.key!)}` : `${name}.${occurrence}`;
    const free = (): void => (name === undefined ? undefined : this.occurrences.free(name, occurrence));
    this.markIssued(toolId, key);
    asks.steps.noteCall(ask.scope, toolId, key);

    const results = (this.results ??= new CallResults(memory, execution.run.attempts));
    const replayed = memory.wasRecalled && this.mayCall(toolId) ? results.replay(key) : undefined;
    if (replayed) {
      if (replayed.error) free();
      if (!UNCOUNTED.has(replayed.error?.code)) asks.counts.inheritToolCall();
      return this.answerWith(replayed);
    }

    const span = spans.open('tool', toolId, ask.args);
    const warned = this.overBudget;
    const { reply, body } = await this.send(ask, {
      toolId,
      key,
      fingerprint,
      issued: name === undefined ? undefined : [],
    });
    if (reply.kind !== 'result' || this.waitsForGate(reply)) return this.putOff(span, toolId, key, reply, answer);
    const { error, usage } = reply;
    if (error) free();
    spans.close(span, spanStatusOf(reply), { error, usage });
    return this.answerWith(results.keep(key, reply, body), warned);
  }

  private async send(
    { args, detach }: CallAsk,
    identity: Pick<ToolRequest, 'toolId' | 'key' | 'fingerprint' | 'issued'>,
  ): Promise<Answered> {
    const { asks } = this;
    const { memory, counts, execution } = asks;
    const { host, task } = execution;
    const { toolId, key, fingerprint } = identity;
    const error = await counts.takeToolCall(toolId);
    if (error) return { reply: { kind: 'result', error, costMs: 0 } };
    // Calls issued in one tick are judged together, so each waits until the others are on the list.
    if (memory.wasRecalled) await nextTurn();

    for (;;) {
      const isRead = host.tools.reads.has(toolId) && !detach;
      if (!isRead && !memory.riders) await memory.save();
      const time = execution.timeLeft();
      if (time.leftMs <= 0) asks.halt(outOfTime(time, { stage: 'admit', toolId }));
      const memos = isRead || !memory.hasUnsaved ? undefined : memory.riders;
      const event = host.tools.needEvent.has(toolId)
        ? stringifyJson({ ...task.flow.event, payload: new RawJson(task.payload) })
        : undefined;
      const issued = isRead ? undefined : identity.issued && [...this.issued.get(toolId)!];
      const request = {
        op: 'call',
        toolId,
        key,
        fingerprint,
        issued,
        asRead: isRead || undefined,
        first: (!this.sentAny && !detach && !counts.isShared) || undefined,
        execution: this.name,
        time,
        subject: subjectOf(task.flow, asks.execution.trace),
        detach: detach || undefined,
        event,
        memos,
      } as const;
      this.sentAny = true;
      const answered = await asks.request(request, args, isRead);
      const { reply } = answered;
      if (reply.kind === 'needs-event') {
        host.tools.needEvent.add(toolId);
        continue;
      }
      if (reply.kind === 'not-a-read') {
        host.tools.reads.delete(toolId);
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

  /** A task's winners share what earlier ones saved, but not what came from a tool that is closed to them. */
  private mayCall(toolId: string): boolean {
    const { host, run } = this.asks.execution;
    return !run.offer || declaredTool(host.platform.project.tools, toolId)?.agents?.includes(run.agent) !== false;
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

  private answerWith({ text, error }: CallResult, warned = false): Answer {
    if (error) this.lastFailure = { error, latest: true };
    else if (this.lastFailure) this.lastFailure.latest = false;
    this.invalidInARow = error?.code === 'INVALID_ARGUMENTS' ? this.invalidInARow + 1 : 0;
    if (error) this.enforce(error, warned);
    return { value: text };
  }

  /** Some failures end the run whatever the executor would make of them. */
  private enforce(error: ReachError, warned: boolean): void {
    const { asks } = this;
    if (error.code === 'REPLAY_DIVERGED' && !asks.memory.wasRecalled) {
      // This execution did not know of the earlier one. The next will replay what that one read.
      asks.force({ kind: 'released' }, error);
      throw new Stopped();
    }
    if (needsPerson(error)) asks.halt(error, true);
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
