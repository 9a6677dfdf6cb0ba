import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { backoffMs, DEFAULT_DEADLINE_MS, DEFAULT_MAX_WAIT_MS, maxAttemptsOf } from '#budgets';
import { decodeCall, toolResultText, type Answered, type ToolRequest } from '#calls';
import { permanent, type ReachError } from '#events';
import { platformEvent } from '#flows';
import { finishDetachedCall, Ledger, takeDetachedCalls, type Confirmation } from '#ledger';
import { Platform } from '#platform';
import { Loop, sleep, untilAvailable } from '#support';
import { failure, Withdrawal } from './incoming.js';
import { ToolCalls } from './tool-calls.js';

/** A call that a proxy took and did not finish is taken again after this. The journal keeps a write from repeating. */
const LEASE_MS = 15_000;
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

  private async make(confirmation: Confirmation & { call: string }): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const { reply, body } = await this.attempt(confirmation.call);
      if (reply.kind === 'duplicate')
        return this.finish(confirmation, permanent('DUPLICATE', `Event ${reply.of} holds the business key.`));
      if (reply.kind !== 'result' || reply.gate) {
        // The tool is paused, down or busy. Waiting for it costs no attempt, and the lease brings the call round again.
        if (Date.now() - confirmation.decidedAt! < DEFAULT_MAX_WAIT_MS) return;
        return this.finish(
          confirmation,
          permanent('BUDGET_EXCEEDED', `${confirmation.toolId} could not be called within 7 days.`),
        );
      }
      if (!reply.error?.retryable || attempt >= maxAttemptsOf({}))
        return this.finish(confirmation, reply.error, body, reply.costMs);
      await sleep(Math.max(backoffMs({}, attempt, Math.random()), Math.min(reply.error.retryAfterMs ?? 0, LEASE_MS)));
    }
  }

  private async attempt(message: string): Promise<Answered> {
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
      withdrawal: new Withdrawal(),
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
        await finishDetachedCall({ sql, messages, ids }, id, toolResultText({ error, costMs }, data));
        if (error?.code !== 'OUTCOME_UNKNOWN') return;
        const payload = { eventId: subject.eventId, confirmationId: id, agent, toolId, error };
        messages.push(
          ...platformEvent(ids.next(), subject, { eventType: 'EVENT_NEEDS_ATTENTION', occasion: id, payload }),
        );
      });
    return untilAvailable("record an approved call's result", record, this.platform.closing);
  }
}
