import { Injectable } from '@nestjs/common';
import { budgetOf, chargeRefused, chargesFor, iterationCharge, rootAccountId, type Charge } from '#budgets';
import type { Answered } from '#calls';
import type { ReachError } from '#events';
import { addToCounters, Ledger, LockedCounters, type Refusal } from '#ledger';
import { ACCOUNT_TTL_MS, Platform, takeCharges } from '#platform';
import { Batcher, untilAvailable } from '#support';
import { failure } from './incoming.js';
import type { CheckedCall } from './tool-calls.js';

interface EarlierFailure {
  error: ReachError;
  call: string;
  execution: string;
}

/** Permanent, but not for what was asked: another run may well succeed with the same. */
const NOT_THE_ARGUMENTS = new Set(['OUTCOME_UNKNOWN', 'BUDGET_EXCEEDED']);

/** The part of the loop budget that the proxy keeps: model iterations, tokens, cost, and calls known to be hopeless. */
@Injectable()
export class Spending {
  private readonly reservations = new Batcher<Charge[], Refusal | undefined>((requests) =>
    this.ledger.db.transaction(async (sql) => {
      const counters = await LockedCounters.lock(sql, requests.flat());
      const refusals = requests.map((charges) => counters.take(charges));
      await counters.save(sql);
      return refusals;
    }),
  );
  private readonly corrections = new Batcher<Charge[]>(
    async (changes) => void (await addToCounters(this.ledger.db, changes.flat())),
  );

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  async earlierFailure(call: CheckedCall): Promise<ReachError | undefined> {
    if (call.request.fromOutside) return undefined;
    const [stored] = await this.platform.hot.get([failureKey(call)]);
    if (stored === undefined) return undefined;
    const earlier = JSON.parse(stored) as EarlierFailure;
    // The same call, made again by a later execution of its run, should see what it saw the first time.
    if (earlier.call === identityOf(call) && earlier.execution !== call.request.execution) {
      await this.remember(call, earlier.error);
      return earlier.error;
    }
    const message = `Not sent: the same arguments already failed for good. ${earlier.error.message}`;
    return { ...earlier.error, code: 'REPEATED_FAILURE', message, layer: 'loop', stage: 'admit', limit: 1, used: 1 };
  }

  async noteFailure(call: CheckedCall, { reply }: Answered): Promise<void> {
    if (call.request.fromOutside) return;
    const error = reply.kind === 'result' ? reply.error : undefined;
    if (error && !error.retryable && !NOT_THE_ARGUMENTS.has(error.code)) await this.remember(call, error);
  }

  /** Reserves the most that a model call can use, makes it, and gives back what it did not use. */
  within(call: CheckedCall, make: () => Promise<Answered>): Promise<Answered> {
    return call.prepared.maxUsage ? this.withinBudget(call, make) : make();
  }

  private async withinBudget({ grant, tool, prepared }: CheckedCall, make: () => Promise<Answered>): Promise<Answered> {
    const { hot, closing } = this.platform;
    const budget = budgetOf(grant);
    const chargesOf = (tokens: number, costMicroUsd: number): Charge[] => [
      ...chargesFor(budget, 'maxTokens', Math.ceil(tokens)),
      ...chargesFor(budget, 'maxCostUsd', Math.ceil(costMicroUsd)),
    ];
    const most = prepared.maxUsage!;
    const reserved = chargesOf(most.tokens, most.costMicroUsd);
    const refusal =
      (await takeCharges(hot, [iterationCharge(grant, grant.runKey)])) ??
      (reserved.length > 0
        ? await untilAvailable('reserve a budget', () => this.reservations.add(reserved), closing)
        : undefined);
    if (refusal) return failure(chargeRefused(refusal.charge, refusal.used, { stage: 'reserve', toolId: tool.id }));

    const answered = await make();
    const { reply } = answered;
    if (reply.kind === 'result') reply.model = true;
    const { tokens = 0, costMicroUsd = 0 } = (reply.kind === 'result' && reply.usage) || {};
    if (reserved.length > 0) {
      // Tried once: a lost correction leaves too much reserved, where a repeated one would leave too little.
      const unused = chargesOf(tokens - Math.ceil(most.tokens), costMicroUsd - Math.ceil(most.costMicroUsd));
      await this.corrections.add(unused).catch(() => undefined);
    }
    return answered;
  }

  private remember(call: CheckedCall, error: ReachError): Promise<void> {
    const earlier: EarlierFailure = { error, call: identityOf(call), execution: call.request.execution };
    return this.platform.hot.set([{ key: failureKey(call), value: JSON.stringify(earlier), ttlMs: ACCOUNT_TTL_MS }]);
  }
}

const identityOf = ({ grant, request }: CheckedCall): string => `${grant.id} ${request.key}`;

/** Shared by an event and its descendants, unless the request also depends on which event it is. */
function failureKey({ grant, request, tool }: CheckedCall): string {
  return `failed:${rootAccountId(grant)}:${request.fingerprint}${tool.usesEvent ? grant.id : ''}`;
}
