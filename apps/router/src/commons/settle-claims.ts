import { retryable } from '#events';
import { answerClaim, settle, toLedger, watchClaims, type Snapshot } from '#flows';
import { addClaims, decidedClaims, endClaims, lockClaims, lockFlows, type Stir } from '#ledger';
import { lookUpAnswers } from '../parked/answers.js';
import type { Entry } from '../parked/entry.js';
import type { TransactionContext } from '../parked/transaction.js';
import { claimantsOf, vouchFor } from './claimants.js';
import { judge } from './judge.js';

const DEADLOCK = retryable(
  'CLAIM_DEADLOCK',
  'This claim would wait for a holder that is waiting for it. Claim everything that a piece of work needs at once.',
  { stage: 'claim' },
);

const usesClaims = ({ flow }: Entry): boolean =>
  flow.claimIds !== undefined || flow.runs.some(({ waits }) => waits?.some(({ kind }) => kind === 'claim'));

/**
 * Brings the table of claims into line with what the batch's runs now wait for and hold, so that a claim begins and
 * ends in the same commit as its run's state. Returns the further flows that it entered, because their turn has come.
 */
export async function settleClaims(
  context: TransactionContext,
  batch: readonly Entry[],
  enter: (snapshot: Snapshot) => Entry,
): Promise<Entry[]> {
  const entries = batch.filter(usesClaims);
  if (entries.length === 0) return [];
  const { sql, messages } = context;
  let successors: Entry[] | undefined;
  for (;;) {
    await takeDecisions(context, entries);
    const stir = await storeChanges(context, entries);
    if (!stir) return successors ?? [];
    const others = new Set((await judge(context, stir, entries[0]!.step.nowMs)).map(({ id }) => id));
    for (const { flow } of entries) others.delete(flow.id);
    if (!successors) {
      // Waiting for a flow that another router holds could deadlock, so that one is told to look for itself.
      successors = (await lockFlows(sql, [...others], 'skip')).map(enter);
      await lookUpAnswers(sql, successors);
      for (const { flow, step } of successors) {
        settle(step);
        others.delete(flow.id);
      }
      entries.push(...successors);
    }
    for (const id of others) messages.push(toLedger({ id, input: { kind: 'tick' } }));
  }
}

async function takeDecisions({ sql, gates, settings }: TransactionContext, entries: readonly Entry[]): Promise<void> {
  const waiting = new Map(
    entries.flatMap((entry) =>
      claimantsOf(entry)
        .filter(({ claimId, needs }) => needs && entry.flow.claimIds?.includes(claimId))
        .map((claimant) => [claimant.claimId, { ...claimant, step: entry.step }] as const),
    ),
  );
  for (const { claimId, token } of await decidedClaims(sql, [...waiting.keys()])) {
    const { step, run, key } = waiting.get(claimId)!;
    answerClaim(step, run, key, token === undefined ? { error: DEADLOCK } : { token });
  }
  for (const { flow, step } of entries)
    watchClaims(step, settings.leaseMs, (run) => gates.closedGate(flow, run) !== undefined);
}

/** Undefined if there are none, in which case the lock is not taken. */
async function storeChanges(context: TransactionContext, entries: readonly Entry[]): Promise<Stir | undefined> {
  const ended: string[] = [];
  const begun = entries.flatMap((entry) => {
    const { flow } = entry;
    const claimants = claimantsOf(entry);
    const [stored, open] = [new Set(flow.claimIds), new Set(claimants.map(({ claimId }) => claimId))];
    flow.claimIds = open.size > 0 ? [...open] : undefined;
    ended.push(...[...stored].filter((claimId) => !open.has(claimId)));
    return claimants.filter(({ claimId }) => !stored.has(claimId));
  });
  if (begun.length + ended.length === 0) return undefined;
  const asked = await vouchFor(context, begun);
  await lockClaims(context.sql);
  const freed = await endClaims(context.sql, ended);
  await addClaims(context.sql, asked);
  return { needs: [...freed, ...asked.flatMap(({ needs }) => needs)], ids: asked.map(({ id }) => id) };
}
