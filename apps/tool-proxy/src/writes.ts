import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Answered } from '#calls';
import { permanent, type ReachError } from '#events';
import { indexKey } from '#flows';
import { executionToken } from '#idempotency';
import type { JsonText } from '#json';
import { linkMemo } from '#ledger';
import { sleep } from '#support';
import type { SendResult } from '#tools';
import { failure } from './incoming.js';
import { Journal, type Entry, type Ruling } from './journal.js';
import { quotaError } from './policy.js';
import { precheck } from './precheck.js';
import type { CheckedCall } from './tool-calls.js';
import { Tools } from './tools.js';

export type Sending = (token: string | undefined) => Promise<SendResult & { costMs: number }>;

/** An intent's lease outlasts the tool's timeout by this. A proxy that stalls for half of it does not send. */
const LEASE_MARGIN_MS = 4000;
const IN_FLIGHT_POLL_MS = 100;
const DEFAULT_SETTLE_MS = 1000;

/** Makes each write happen at most once: intent before sending, result after, and a person where neither tells. */
@Injectable()
export class Writes {
  private readonly name = randomBytes(6).toString('base64url');
  private sendings = 0;

  constructor(
    private readonly journal: Journal,
    private readonly tools: Tools,
  ) {}

  get canJournal(): boolean {
    return this.journal.available;
  }

  async perform(call: CheckedCall, send: Sending): Promise<Answered> {
    const { withdrawal } = call;
    while (!withdrawal.withdrawn) {
      const entry = this.entryFor(call);
      const ruling = await this.journal.begin(entry);
      if (ruling.kind === 'in-flight') await sleep(IN_FLIGHT_POLL_MS, withdrawal.signal);
      else if (ruling.kind === 'unknown') {
        const settled = await this.askWhetherItHappened(call, { ...entry, sender: ruling.sender }, ruling.sinceMs, 0);
        if (settled) return settled;
      } else if (ruling.kind !== 'send') return answerFor(call, ruling);
      else if (!withdrawal.withdrawn && performance.now() - entry.judgedAt < LEASE_MARGIN_MS / 2)
        return this.send(call, entry, send);
      else await this.journal.settle(entry, entry.wasUnknown ? 'unknown' : 'failed');
    }
    return { reply: { kind: 'fenced' } };
  }

  /** Judges a write without beginning it. Undefined if nothing but a confirmation stands in its way. */
  async rehearse(call: CheckedCall): Promise<Answered | undefined> {
    const ruling = await this.journal.begin({ ...this.entryFor(call), rehearsal: true });
    return ruling.kind === 'send' || ruling.kind === 'in-flight' || ruling.kind === 'unknown'
      ? undefined
      : answerFor(call, ruling);
  }

  /** What became of an earlier sending of this write, unless there was none or it certainly failed. Sends nothing. */
  async earlierOutcome(call: CheckedCall): Promise<Answered | undefined> {
    const ruling = await this.journal.begin({ ...this.entryFor(call), repeatable: false, rehearsal: true });
    if (ruling.kind === 'send') return undefined;
    if (ruling.kind === 'in-flight') return { reply: { kind: 'later', ms: IN_FLIGHT_POLL_MS } };
    if (ruling.kind !== 'unknown') return answerFor(call, ruling);
    return this.askWhetherItHappened(call, { ...this.entryFor(call), sender: ruling.sender }, ruling.sinceMs, 0);
  }

  private entryFor({ request, grant, host, tool, demands, approved }: CheckedCall): Entry {
    const { idempotency } = tool.config;
    return {
      scope: demands.scope ?? grant.id,
      key: demands.scope ? 'key' : request.key,
      eventId: grant.id,
      runKey: grant.runKey,
      toolId: indexKey(tool.id),
      execution: request.execution,
      sender: `${this.name}.${(++this.sendings).toString(36)}`,
      ownership: grant.ownership,
      issued: demands.scope || approved ? undefined : request.issued,
      repeatable: typeof idempotency === 'string',
      leaseMs: tool.timeoutMs + LEASE_MARGIN_MS,
      charges: demands.charges,
      grant,
      host: approved ? undefined : host,
      memos: [...(request.memos ?? []), ...(demands.scope ? [linkMemo(request.key, demands.scope)] : [])],
      judgedAt: 0,
    };
  }

  private async send(call: CheckedCall, entry: Entry, send: Sending): Promise<Answered> {
    const sent = await send(executionToken(entry));
    const { costMs, usage } = sent;
    if (sent.ok) {
      await this.journal.settle(entry, 'done', sent.data);
      return { reply: { kind: 'result', costMs, usage, saved: true }, body: sent.data };
    }
    // That this sending failed says nothing of an earlier one whose outcome is unknown.
    await this.journal.settle(entry, sent.notApplied && !entry.wasUnknown ? 'failed' : 'unknown');
    const settled =
      sent.notApplied || entry.repeatable
        ? undefined
        : await this.askWhetherItHappened(call, entry, 0, costMs, sent.error);
    return settled ?? failure(sent.error, { costMs, usage, saved: true });
  }

  /** Undefined if it certainly did not happen, which is then in the journal. */
  private async askWhetherItHappened(
    call: CheckedCall,
    entry: Entry,
    sinceMs: number,
    costMs: number,
    cause?: ReachError,
  ): Promise<Answered | undefined> {
    const { id: toolId, config } = call.tool;
    const unknown = (why: string): Answered => {
      const message = `Nobody can tell whether ${toolId} applied this write, so it is not sent again. ${why}`;
      return failure(
        permanent('OUTCOME_UNKNOWN', message, { stage: cause?.stage ?? 'journal', toolId, status: cause?.status }),
        { costMs, saved: true },
      );
    };
    if (typeof config.idempotency !== 'object') return unknown(cause?.message ?? 'An earlier sending left no result.');
    await sleep(Math.max(0, (config.idempotency.settleMs ?? DEFAULT_SETTLE_MS) - sinceMs));
    const finding = await precheck(
      this.tools.registry,
      config.idempotency.precheck,
      executionToken(entry),
      call.request.event,
    );
    if ('code' in finding)
      return finding.retryable ? failure(finding, { costMs, saved: true }) : unknown(finding.message);
    await this.journal.settle(entry, finding.happened ? 'done' : 'failed', finding.data);
    return finding.happened ? recorded(finding.data!, costMs) : undefined;
  }
}

function recorded(body: JsonText, costMs: number): Answered {
  return { reply: { kind: 'result', costMs, recorded: true, saved: true }, body };
}

function answerFor(
  { tool: { id: toolId } }: CheckedCall,
  ruling: Exclude<Ruling, { kind: 'send' | 'in-flight' | 'unknown' }>,
): Answered {
  switch (ruling.kind) {
    case 'recorded':
      return recorded(ruling.result, 0);
    case 'over-quota':
      return failure(quotaError(toolId, ruling.refusal));
    case 'diverged': {
      const message = `An earlier execution made ${ruling.missing} write(s) to ${toolId} that this one did not repeat, so this different write may be the same one reworded. It was not sent.`;
      return failure(permanent('REPLAY_DIVERGED', message, { stage: 'journal', toolId }));
    }
    default:
      return { reply: ruling };
  }
}
