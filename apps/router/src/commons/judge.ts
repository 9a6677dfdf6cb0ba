import { arbitrate, CONTENDERS, shownResource, type Claim, type Verdict } from '#commons';
import { platformEvent } from '#flows';
import { contendingClaims, recordEntries, saveJudged, type NewEntry, type OpenClaim, type Stir } from '#ledger';
import type { TransactionContext } from '../parked/transaction.js';

/** Arbitrates, under the claims' lock, and returns the claims that are now held or refused. */
export async function judge(context: TransactionContext, stir: Stir, nowMs: number): Promise<Claim[]> {
  const claims = await contendingClaims(context.sql, stir);
  const before = claims.map(({ state, passes }) => ({ state, passes }));
  const verdicts = arbitrate(claims);
  const changed = claims.filter(
    ({ state, passes }, index) => state !== before[index]!.state || passes !== before[index]!.passes,
  );
  await saveJudged(context.sql, changed);
  await announce(context, verdicts, new Map(changed.map((claim) => [claim.claimId, claim])), nowMs);
  const decided = changed.filter(({ state }) => state !== 'deferred');
  // Where so many went at once, more of their like may be waiting that were not read.
  if (decided.length < CONTENDERS) return decided;
  const waited = claims.filter((_claim, index) => before[index]!.state === 'deferred');
  const needs = [...stir.needs, ...waited.flatMap((claim) => claim.needs)];
  return [...decided, ...(await judge(context, { needs, ids: [] }, nowMs))];
}

/** Each verdict is an entry and an event, both of which commit with it. */
async function announce(
  { sql, messages, keys }: TransactionContext,
  verdicts: readonly Verdict[],
  claims: ReadonlyMap<string, OpenClaim>,
  at: number,
): Promise<void> {
  const entries = verdicts.map((ruled): NewEntry => {
    const { outcome, reason, resource, rival } = ruled;
    const claim = claims.get(ruled.claim.claimId)!;
    const { subject, ancestors, place, agent } = claim;
    const verdict = { ...ruled, resource: shownResource(claim, resource) };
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
      shown: { target: verdict.resource },
      reason,
      about: { id: subject.id, event: subject, lineage: { ancestors } },
      related: rival && [rival.eventId],
      detail: verdict,
    };
  });
  await recordEntries(sql, entries);
}
