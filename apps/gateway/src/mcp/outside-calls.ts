import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DEFAULT_DEADLINE_MS, timeLimit } from '#budgets';
import { fingerprintOf, type ToolReply, type ToolRequest } from '#calls';
import { permanent, retryable, timeOfId, type ReachError } from '#events';
import { outsideGrant, platformEvent, subjectOf, type Grant, type Snapshot } from '#flows';
import { DEFAULT_WINDOW_MS, type Ownership } from '#idempotency';
import { digest, RawJson, stringifyJson, type JsonText } from '#json';
import { archive, claimOwner, Ledger, linkMemo, saveMemos } from '#ledger';
import { Platform, ProxyClient } from '#platform';
import { sleep, untilAvailable, within } from '#support';
import { hideInError } from '#telemetry';
import type { Principal } from '../http/api-keys.js';
import { agentOf, keyAllows } from './access.js';
import { closeRecord, openRecord, type OutsideCall } from './call-record.js';

export interface Called {
  eventId: string;
  reply: ToolReply;
  body?: JsonText;
}

type Ending = Omit<Called, 'eventId'>;

/** A client is on the line, so a call over its tool's limits is not parked. It waits this long, and is then refused. */
const MAX_TURN_WAIT_MS = 20_000;
const RECORD_WAIT_MS = 5000;

const failure = (error: ReachError): Ending => ({ reply: { kind: 'result', error, costMs: 0 } });

/** Makes a key's calls through the tool-proxy, each under a grant and a record of its own. */
@Injectable()
export class OutsideCalls {
  private readonly proxy: ProxyClient;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {
    this.proxy = new ProxyClient(platform);
  }

  /** A call that was sent is seen through and recorded, also once `hungUp` aborts. */
  async make(caller: Principal, asked: Omit<OutsideCall, 'id' | 'agent'>, hungUp: AbortSignal): Promise<Called> {
    const call = { ...asked, id: this.ledger.keys.ids.next(), agent: agentOf(caller) };
    const { id, toolId } = call;
    const record = openRecord(call);
    // A client's context is never stored as it came.
    this.platform.tracer?.accept(Object.assign(record.flow, { trace: call.trace }));
    const grant = await this.begin(caller, call, record);
    const ending = keyAllows(caller, toolId)
      ? await this.send(call, grant, record, hungUp)
      : failure(permanent('TOOL_FORBIDDEN', `This key may not call ${toolId}.`, { stage: 'admit', toolId }));
    const recorded = this.end(closeRecord(record, { ...ending, firstId: grant.id }, Date.now()), ending.reply.error);
    this.platform.inBackground('record a call', recorded);
    // The client must hear what its call did, also while the ledger is away.
    await within(RECORD_WAIT_MS, recorded).catch(() => undefined);
    return { eventId: id, ...ending };
  }

  /** Calls with one idempotency key all run under the first one's id, so that the journal knows them for one. */
  private async begin(caller: Principal, { id, agent, toolId, key }: OutsideCall, record: Snapshot): Promise<Grant> {
    const { db } = this.ledger;
    await this.ledger.withDays(() => archive(db, [record]));
    // A run is fenced once its record is archived. These records are there from the start, a generation behind.
    const grant = { ...outsideGrant(id, agent), generation: 1 };
    if (key === undefined) return grant;
    const mine: Ownership = {
      key: digest('mcp', caller.keyId ?? caller.name, toolId, key),
      id,
      eventId: id,
      windowFrom: timeOfId(id),
      windowMs: DEFAULT_WINDOW_MS,
    };
    const ownership = await db.transaction(async (sql) => {
      const first = await claimOwner(sql, mine);
      // So that an operator can resolve the write by this call's id.
      if (first.id !== id) await saveMemos(sql, [{ run: grant, memos: [linkMemo('first', first.id)] }]);
      return first;
    });
    return { ...grant, id: ownership.id, ownership };
  }

  private async send(
    { toolId, args }: OutsideCall,
    grant: Grant,
    { flow, payload }: Snapshot,
    hungUp: AbortSignal,
  ): Promise<Ending> {
    const sealed = this.ledger.keys.signer.seal(grant);
    const givesUpAt = performance.now() + MAX_TURN_WAIT_MS;
    const where = { stage: 'admit', toolId };
    const request: ToolRequest = {
      op: 'call',
      toolId,
      key: 'call',
      fingerprint: fingerprintOf(toolId, args),
      execution: randomUUID(),
      time: timeLimit({ usedMs: 0 }, { deadlineMs: DEFAULT_DEADLINE_MS, usedMs: 0 }),
      subject: subjectOf(flow),
      detach: true,
      fromOutside: true,
    };
    for (;;) {
      const { reply, body } = (await this.proxy.send(request, sealed, args).answer) ?? {};
      switch (reply?.kind) {
        case 'result':
          return { reply, body };
        case 'needs-event':
          request.event = stringifyJson({ ...flow.event, payload: new RawJson(payload) });
          break;
        case 'later':
          if (performance.now() + reply.ms < givesUpAt) await sleep(reply.ms, hungUp);
          else
            return failure(
              retryable('RATE_LIMITED', `${toolId} is over its limits.`, { ...where, retryAfterMs: reply.ms }),
            );
          if (hungUp.aborted)
            return failure(retryable('CANCELLED', 'The client left before the call was sent.', where));
          break;
        case 'paused':
          return failure(retryable('TOOL_PAUSED', `${toolId} is paused.`, where));
        case undefined: {
          const message =
            'No tool-proxy answered, and the call may have been made. Retry a write only under its idempotency key.';
          return failure({ code: 'PROXY_UNAVAILABLE', message, retryable: flow.event.bizKey !== undefined, toolId });
        }
        default:
          return failure(permanent('CANCELLED', 'The call was cancelled before it was sent.', where));
      }
    }
  }

  private end(record: Snapshot, error: ReachError | undefined): Promise<void> {
    const { ledger } = this;
    const { flow } = record;
    const store = (): Promise<void> => {
      if (error?.code !== 'OUTCOME_UNKNOWN') return archive(ledger.db, [record]);
      const shown = hideInError(this.platform.mask.within(record.payload), error);
      const payload = { eventId: flow.id, agent: flow.event.source, toolId: error.toolId, error: shown };
      const attention = { eventType: 'EVENT_NEEDS_ATTENTION', occasion: 0, payload };
      return ledger.transact(async (sql, messages) => {
        await archive(sql, [record]);
        messages.push(...platformEvent(ledger.keys.ids.next(), subjectOf(flow), attention));
      });
    };
    return untilAvailable('record a call', store, this.platform.closing);
  }
}
