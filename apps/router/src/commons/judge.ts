import { arbitrate, type Claim, type Verdict } from '#commons';
import { platformEvent } from '#flows';
import { CONTENDERS, contendingClaims, recordEntries, saveJudged, type NewEntry, type OpenClaim } from '#ledger';
import type { TransactionContext } from '../parked/transaction.js';

/** Arbitrates, under the claims' lock, and returns the claims that are now held or refused. */
export async function judge(context: TransactionContext, nowMs: number): Promise<Claim[]> {
  const claims = await contendingClaims(context.sql);
  const before = claims.map(({ state, passes }) => ({ state, passes }));
  const verdicts = arbitrate(claims);
  const changed = claims.filter(
    ({ state, passes }, index) => state !== before[index]!.state || passes !== before[index]!.passes,
  );
  await saveJudged(context.sql, changed);
  await announce(context, verdicts, new Map(changed.map((claim) => [claim.claimId, claim])), nowMs);
  const decided = changed.filter(({ state }) => state !== 'deferred');
  // Where so many went at once, more of their like may be waiting that were not read.
  return decided.length < CONTENDERS ? decided : [...decided, ...(await judge(context, nowMs))];
}

/** Each verdict is an entry and an event, both of which commit with it. */
async function announce(
  { sql, messages, keys }: TransactionContext,
  verdicts: readonly Verdict[],
  claims: ReadonlyMap<string, OpenClaim>,
  at: number,
): Promise<void> {
  const entries = verdicts.map((verdict): NewEntry => {
    const { outcome, reason, resource, rival } = verdict;
    const { subject, ancestors, place, agent } = claims.get(verdict.claim.claimId)!;
    const key = `verdict ${place} ${outcome}`;
    messages.push(
      ...platformEvent(keys.ids.next(), subject, { eventType: 'CLAIM_VERDICT', occasion: key, payload: verdict }),
    );
    return {
      key,
      at,
      kind: 'verdict',
      agent,
      action: outcome,
      target: resource,
      reason,
      about: { id: subject.id, event: subject, lineage: { ancestors } },
      related: rival && [rival.eventId],
      detail: verdict,
    };
  });
  await recordEntries(sql, entries);
}
