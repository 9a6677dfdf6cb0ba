import { labelsMet, Outlook, type Conflict, type ResourceNeed } from '#commons';
import type { Sql } from '#state';
import { selectClaims, type OpenClaim } from './claims.js';

/** Where to look for claims: those that these needs meet, and those that these events wait for. */
export interface Stir {
  needs: ResourceNeed[];
  ids: string[];
}

// OFFSET 0 keeps each look-up on its index, whatever the planner believes of tables that fill and empty all the time.
const NEARBY = `(
  SELECT member.id FROM (
    SELECT DISTINCT queue, depth FROM unnest($1::text[]) wanted,
      LATERAL (SELECT queue, depth FROM claim_labels WHERE label = wanted OFFSET 0) labelled
  ) met, LATERAL (
    (SELECT id FROM claim_queues WHERE queue = met.queue AND state IN ('asked', 'held')) UNION ALL
    (SELECT id FROM claim_queues WHERE queue = met.queue AND state = 'deferred' ORDER BY place LIMIT depth) UNION ALL
    (SELECT id FROM claim_queues WHERE queue = met.queue AND state = 'deferred' ORDER BY standing DESC, place LIMIT depth)
  ) member
  UNION
  SELECT member.id FROM unnest($2::text[]) event,
    LATERAL (SELECT id FROM claim_queues WHERE queue = event AND state IN ('asked', 'deferred') OFFSET 0) member
) near, LATERAL (SELECT * FROM claims WHERE id = near.id OFFSET 0) claims ORDER BY place`;

/**
 * The claims that a change can bear on, earliest first: the holders and the head of each queue that it meets, what those
 * that wait meet in turn, and whatever their runs and sub-agents wait for, which could deadlock.
 */
export async function contendingClaims(sql: Sql, stir: Stir): Promise<OpenClaim[]> {
  const found = new Map<string, OpenClaim>();
  const seen = new Set<string>();
  const unseen = (names: string[]): string[] => names.filter((name) => !seen.has(name) && seen.add(name));
  for (let next = stir; ;) {
    const [labels, ids] = [unseen(labelsMet(distinct(next.needs))), unseen(next.ids)];
    if (labels.length + ids.length === 0) return [...found.values()].sort((a, b) => a.place - b.place);
    const claims = (await selectClaims(sql, NEARBY, [labels, ids])).filter(({ claimId }) => !found.has(claimId));
    for (const claim of claims) found.set(claim.claimId, claim);
    next = {
      needs: claims.flatMap(({ state, needs }) => (state === 'held' ? [] : needs)),
      ids: claims.map(({ id }) => id),
    };
  }
}

function distinct(needs: readonly ResourceNeed[]): ResourceNeed[] {
  return [...new Map(needs.map((need) => [`${need.mode} ${need.resource}`, need])).values()];
}

/** The claims that a plan would meet. One statement, and no lock. */
export async function conflictsOf(sql: Sql, needs: readonly ResourceNeed[]): Promise<Conflict[]> {
  return new Outlook(await selectClaims(sql, NEARBY, [labelsMet(needs), []])).conflicts(needs);
}

/** Answers which resources are free, and who holds the others. */
export async function readOutlook(sql: Sql): Promise<Pick<Outlook, 'free' | 'holders'>> {
  return new Outlook(await selectClaims(sql, `claims WHERE state = 'held' ORDER BY place`));
}
