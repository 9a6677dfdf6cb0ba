import { Injectable } from '@nestjs/common';
import { blameLimit, outOfTime, writeDoesNotFit } from '#budgets';
import type { Answered } from '#calls';
import type { ToolConfig } from '#config';
import { permanent, type ReachError } from '#events';
import { gateOf } from '#flows';
import { parseVerbatim } from '#json';
import { Ledger } from '#ledger';
import { GateWatch, HOT, Platform } from '#platform';
import { log, within } from '#support';
import { traceIdOf } from '#telemetry';
import type { PreparedCall, SendResult, Tool } from '#tools';
import { Breakers } from './breakers.js';
import { Catalogue } from './catalogue.js';
import { Company } from './company.js';
import { Confirmations } from './confirmations.js';
import { Fallbacks, isChain } from './fallbacks.js';
import { giveBack } from './give-back.js';
import { failure, type IncomingCall } from './incoming.js';
import { Limits } from './limits.js';
import { masksByEvent, modelText } from './model-text.js';
import { forbidden, forbids, policyOf, type Demands } from './policy.js';
import { Spending } from './spending.js';
import { Tools } from './tools.js';
import { Writes, type Sending } from './writes.js';

/** A call that has passed every check which needs no state. */
export interface CheckedCall extends IncomingCall {
  tool: Tool;
  prepared: PreparedCall;
  demands: Demands;
}

const REFUSALS = new Set(['TOOL_NOT_REGISTERED', 'TOOL_FORBIDDEN', 'TOOL_DISABLED']);

/** Takes one call through the tool's contract, cheapest guard first. Nothing is sent until all have passed. */
@Injectable()
export class ToolCalls {
  private readonly gates: GateWatch;
  /** Apart, or calls that hang on one tool would make another's wait. */
  private readonly companies = new WeakMap<ToolConfig, Company>();

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly tools: Tools,
    private readonly catalogue: Catalogue,
    private readonly confirmations: Confirmations,
    private readonly breakers: Breakers,
    private readonly limits: Limits,
    private readonly fallbacks: Fallbacks,
    private readonly spending: Spending,
    private readonly writes: Writes,
  ) {
    this.gates = new GateWatch(platform.hot, () => []);
  }

  serve(call: IncomingCall): Promise<Answered> {
    return this.tools.keepingOpen(() => this.answer(call));
  }

  private async answer(call: IncomingCall): Promise<Answered> {
    const { request, grant } = call;
    const startedAt = performance.now();
    const tool = await this.resolve(call);
    const discoveryMs = performance.now() - startedAt;
    const answered = 'code' in tool ? failure(tool) : await this.check(call, tool, discoveryMs);
    const { reply } = answered;
    if (reply.kind !== 'result') return answered;
    reply.costMs += discoveryMs;
    if (!('code' in tool)) reply.effect = tool.effect;
    this.platform.counts.called('code' in tool ? '' : tool.config.toolId, reply);
    if (reply.error && REFUSALS.has(reply.error.code)) {
      const { code, message } = reply.error;
      const { eventId, correlationId, trace } = request.subject;
      log.warn(
        { eventId, correlationId, traceId: traceIdOf(trace), agent: grant.agent, toolId: request.toolId, code },
        `Refused a call: ${message}`,
      );
    }
    return answered;
  }

  /** Only a tool that a server offers can take time to find, and that time is the run's. */
  private resolve({ request: { toolId, time } }: IncomingCall): Promise<Tool | ReachError> {
    const resolving = this.tools.registry.resolve(toolId);
    if (!this.catalogue.mayBeDiscovered(toolId)) return resolving;
    return within(Math.min(time.leftMs, 2 ** 31 - 1), resolving).then(
      (found) => found ?? outOfTime({ ...time, leftMs: 0 }, { stage: 'discover', toolId }),
    );
  }

  private async check(call: IncomingCall, tool: Tool, discoveryMs: number): Promise<Answered> {
    const { request, grant } = call;
    const { id: toolId, config } = tool;
    if (forbids(config, grant.agent)) return failure(forbidden(toolId, grant.agent));
    if (request.asRead && tool.effect === 'write') return { reply: { kind: 'not-a-read' } };
    const needsEvent = tool.usesEvent || masksByEvent(this.platform, call, tool);
    const precheck = typeof config.idempotency === 'object' && config.idempotency.precheck;
    if (request.event === undefined && (needsEvent || (precheck && (await this.usesEvent(precheck)))))
      return { reply: { kind: 'needs-event' } };
    const args = parseVerbatim(call.args);
    const event = tool.usesEvent ? parseVerbatim(request.event!) : undefined;
    const prepared = tool.prepare(args, event);
    if ('code' in prepared) return failure(prepared);
    const demands = policyOf(tool).demandsOf(args, event);
    if ('code' in demands) return failure(demands);

    // Nobody is asked to confirm a write that could not start. A detached one does not run on the run's time.
    request.time.leftMs -= discoveryMs;
    const asks = demands.confirm && !call.approved;
    const isTimed = tool.effect === 'write' && !(asks && request.detach);
    const tooLate = isTimed ? writeDoesNotFit(request.time, toolId, tool.timeoutMs) : undefined;
    if (tooLate) return failure(tooLate);
    // Not a spread: with more fields after it, V8 builds a new hidden class each time.
    const checked = Object.assign(call, { tool, prepared, demands });
    const answered = (asks ? await this.confirmations.require(checked) : undefined) ?? (await this.guard(checked));
    if (config.givesBack) await giveBack(this.ledger, checked, answered, this.platform.closing);
    return answered;
  }

  private async usesEvent(toolId: string): Promise<boolean> {
    if (this.catalogue.mayBeDiscovered(toolId)) return false;
    const asked = await this.tools.registry.resolve(toolId);
    return !('code' in asked) && asked.usesEvent;
  }

  private async guard(call: CheckedCall): Promise<Answered> {
    const { tool, withdrawal } = call;
    const gate = gateOf('tool', tool.config.toolId);
    if (call.approved && withdrawal.withdrawn) return this.abandon(call);
    const [reading, refreshing] = [this.breakers.read(tool), this.gates.refresh()];
    const repeated = call.request.first ? undefined : await this.spending.earlierFailure(call);
    if (repeated) return failure(repeated);
    const state = await reading;
    if (!this.gates.isFresh) await refreshing;
    if (this.gates.isPaused(gate)) return { reply: { kind: 'paused', gate } };
    // Hosts hold back the runs that need a tool which is down, but no host stands before a detached call.
    if (call.approved && (await this.isDown(tool))) return { reply: { kind: 'paused', gate } };
    if (state.open) return failure(this.breakers.refusal(tool), { gate });
    // A write that waited here for the ledger would keep its run's slot from the agent's other events.
    if (tool.effect === 'write' && !this.writes.canJournal) return { reply: { kind: 'later', ms: 500 } };

    const permit = await this.limits.enter(tool.config, withdrawal);
    if ('laterMs' in permit) return { reply: { kind: 'later', ms: permit.laterMs } };
    try {
      const pass = await this.breakers.pass(tool, permit.waited ? await this.breakers.read(tool) : state);
      if (!pass) return failure(this.breakers.refusal(tool), { gate });
      let sent: SendResult | undefined;
      try {
        const send: Sending = async (token) => (sent = await this.send(call, token));
        const answered = await this.spending.within(call, () =>
          tool.effect === 'write' ? this.writes.perform(call, send) : read(call, send),
        );
        if (sent && !sent.ok) await this.spending.noteFailure(call, answered);
        return answered;
      } finally {
        await this.breakers.report(tool, pass, sent);
      }
    } finally {
      permit.leave();
    }
  }

  private async isDown({ config }: Tool): Promise<boolean> {
    const [problem] = await this.platform.hot.get([HOT.down(config.toolId)]);
    return problem !== undefined;
  }

  /** Ends a detached call whose event was cancelled. */
  private async abandon(call: CheckedCall): Promise<Answered> {
    const { id: toolId, effect } = call.tool;
    const earlier = effect === 'write' ? await this.writes.earlierOutcome(call) : undefined;
    const message = `The event was cancelled, so ${toolId} is not called any more.`;
    return earlier ?? failure(permanent('CANCELLED', message, { stage: 'admit', toolId }));
  }

  private async send(call: CheckedCall, token: string | undefined): Promise<SendResult & { costMs: number }> {
    const { tool, prepared, request, withdrawal } = call;
    const { correlationId } = request.subject;
    const text = modelText(this.platform, call, tool);
    const startedAt = performance.now();
    const span = this.platform.tracer?.call(request.subject, tool.id);
    const company = this.companies.get(tool.config) ?? new Company();
    this.companies.set(tool.config, company);
    company.join();
    const result = await prepared.send({
      token,
      timeoutMs: Math.max(1, Math.min(tool.timeoutMs, Math.floor(request.time.leftMs))),
      // A write is never cut off: its outcome would be unknown.
      signal: tool.effect === 'write' ? undefined : withdrawal.signal,
      correlationId,
      traceparent: span?.traceparent,
      onChunk: text?.write,
      admitModel: isChain(tool.config)
        ? (model) => this.fallbacks.admit(call, model, this.gates.isPaused(gateOf('tool', model.toolId)))
        : undefined,
    });
    const costMs = performance.now() - startedAt;
    const gathered = company.leave();
    span?.end(result.ok ? 'succeeded' : 'failed', result.ok ? undefined : result.error);
    if (result.ok) text?.end();
    if (result.ok) this.catalogue.observe(tool.id, costMs);
    if (gathered) await gathered;
    return Object.assign(result, { costMs });
  }
}

async function read({ withdrawal, request, tool }: CheckedCall, send: Sending): Promise<Answered> {
  if (withdrawal.withdrawn) return { reply: { kind: 'fenced' } };
  const sent = await send(undefined);
  const { costMs, usage } = sent;
  return sent.ok
    ? { reply: { kind: 'result', costMs, usage }, body: sent.data }
    : failure(blameLimit(sent.error, request.time, tool.timeoutMs), { costMs, usage });
}
