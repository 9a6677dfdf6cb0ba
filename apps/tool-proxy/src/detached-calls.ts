import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { DEFAULT_DEADLINE_MS, DEFAULT_MAX_WAIT_MS } from '#budgets';
import { decodeCall, toolResultText, type Answered, type ToolRequest } from '#calls';
import { permanent, type ReachError } from '#events';
import { platformEvent } from '#flows';
import {
  finishDetachedCall,
  Ledger,
  postponeDetachedCall,
  takeDetachedCalls,
  type Confirmation,
  type DetachedCall,
} from '#ledger';
import { Platform } from '#platform';
import { Loop, untilAvailable, within } from '#support';
import { failure, Withdrawal } from './incoming.js';
import { ToolCalls } from './tool-calls.js';

/** A call that a proxy took and did not finish is taken again after this. The journal keeps a write from repeating. */
const LEASE_MS = 15_000;
const RENEW_MS = 2000;
const MAX_BACKOFF_MS = 300_000;
const POLL_MS = 2000;
const MAX_AT_ONCE = 100;

/** Makes the approved calls whose runs did not wait for them. */
@Injectable()
export class DetachedCalls implements OnModuleInit, OnModuleDestroy {
  private readonly underWay = new Set<string>();
  private readonly loop = new Loop('take approved calls', async () => {
    const room = MAX_AT_ONCE - this.underWay.size;
    const taken = await takeDetachedCalls(this.ledger.db, LEASE_MS, room);
    for (const confirmation of taken.filter(({ id }) => !this.underWay.has(id))) {
      this.underWay.add(confirmation.id);
      this.platform.inBackground(
        'make an approved call',
        this.make(confirmation).finally(() => this.underWay.delete(confirmation.id)),
      );
    }
    return taken.length === room ? 50 : POLL_MS;
  });

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly toolCalls: ToolCalls,
  ) {
    platform.inbox.onChange('confirmations', () => this.loop.wake());
  }

  get idle(): boolean {
    return this.underWay.size === 0;
  }

  onModuleInit(): void {
    this.loop.start();
  }

  pause(): void {
    void this.loop.stop();
  }

  onModuleDestroy(): Promise<void> {
    return this.loop.stop();
  }

  private async make(taken: DetachedCall): Promise<void> {
    const { reply, body } = await this.attemptUnderLease(taken);
    if (reply.kind === 'duplicate')
      return this.finish(taken, permanent('DUPLICATE', `Event ${reply.of} holds the business key.`));
    // The tool is paused, down or busy, and nothing was sent.
    const waits = reply.kind !== 'result' || reply.gate !== undefined;
    if (!waits && !reply.error?.retryable) return this.finish(taken, reply.error, body, reply.costMs);

    const ageMs = Date.now() - taken.decidedAt!;
    if (ageMs >= DEFAULT_MAX_WAIT_MS) {
      const tooLate = permanent('BUDGET_EXCEEDED', `${taken.toolId} could not be called within 7 days.`);
      return this.finish(taken, waits ? tooLate : reply.error);
    }
    // Going by the call's age, the pauses grow without a count of attempts that proxies would have to share.
    const pauseMs = Math.max(POLL_MS / 2, ageMs / 4, waits ? 0 : (reply.error?.retryAfterMs ?? 0));
    await postponeDetachedCall(this.ledger.db, taken.id, Math.min(pauseMs, waits ? LEASE_MS : MAX_BACKOFF_MS));
  }

  private async attemptUnderLease({ id, call, cancelled }: DetachedCall): Promise<Answered> {
    const withdrawal = new Withdrawal();
    if (cancelled) withdrawal.withdraw();
    const answering = this.attempt(call, withdrawal);
    for (;;) {
      const answered = await within(RENEW_MS, answering);
      if (answered) return answered;
      // While the ledger is away, no other proxy can take the call either.
      const renewed = await postponeDetachedCall(this.ledger.db, id, LEASE_MS).catch(() => undefined);
      if (renewed?.cancelled) withdrawal.withdraw();
    }
  }

  private async attempt(message: string, withdrawal: Withdrawal): Promise<Answered> {
    const { envelope, grant: sealedGrant, body: args } = decodeCall(message);
    const grant = this.ledger.keys.signer.open(sealedGrant);
    if (!grant) return failure(permanent('TOOL_FORBIDDEN', 'The signing key has changed since the call was proposed.'));
    const time = { budget: 'deadlineMs', limit: DEFAULT_DEADLINE_MS, leftMs: DEFAULT_DEADLINE_MS } as const;
    const request = { ...(envelope as ToolRequest), time };
    return this.toolCalls.serve({
      request,
      grant,
      sealedGrant,
      host: envelope.host,
      args,
      withdrawal,
      approved: true,
    });
  }

  private finish(
    { id, subject, agent, toolId }: Confirmation,
    error: ReachError | undefined,
    data?: string,
    costMs = 0,
  ): Promise<void> {
    const { ids } = this.ledger.keys;
    const record = (): Promise<void> =>
      this.ledger.transact(async (sql, messages) => {
        const finished = await finishDetachedCall({ sql, messages, ids }, id, toolResultText({ error, costMs }, data));
        if (!finished || error?.code !== 'OUTCOME_UNKNOWN') return;
        const payload = { eventId: subject.eventId, confirmationId: id, agent, toolId, error };
        messages.push(
          ...platformEvent(ids.next(), subject, { eventType: 'EVENT_NEEDS_ATTENTION', occasion: ids.next(), payload }),
        );
      });
    return untilAvailable("record an approved call's result", record, this.platform.closing);
  }
}
