import type { Charge } from '#budgets';
import { blocks, judgeIntent, mayHaveHappened, type Ownership } from '#idempotency';
import {
  beginWrites,
  LockedCounters,
  lockOwners,
  lockScopes,
  readClock,
  readEffects,
  replaceOwners,
  saveMemos,
  type NewEffect,
  type StoredEffect,
} from '#ledger';
import type { Sql } from '#state';
import { readFences } from './fences.js';
import type { Entry, Ruling } from './journal.js';

/** Rules on a batch of intents within one transaction. Each sees those before it as if they were already stored. */
export async function judgeEntries(sql: Sql, entries: readonly Entry[]): Promise<Ruling[]> {
  const owners = await lockOwners(
    sql,
    entries.map(({ ownership }) => ownership),
  );
  await lockScopes(
    sql,
    entries.flatMap(({ scope, eventId }) => (scope === eventId ? [] : [scope])),
  );
  const counters = await LockedCounters.lock(
    sql,
    entries.flatMap(({ charges }) => charges ?? []),
  );
  const isFenced = await readFences(
    sql,
    entries.map(({ grant }) => grant),
  );
  const scopes = new Map<string, Map<string, StoredEffect>>(
    entries.flatMap(({ scope, eventId }) => [
      [scope, new Map()],
      [eventId, new Map()],
    ]),
  );
  for (const effect of await readEffects(
    sql,
    [...scopes.keys()],
    entries.map(({ key }) => key),
  ))
    scopes.get(effect.scope)!.set(effect.key, effect);
  const judgedAt = performance.now();
  const nowMs = await readClock(sql);

  const begun: NewEffect[] = [];
  const takeovers = new Map<string, Ownership>();
  const rulings = entries.map((entry): Ruling => {
    const { ownership } = entry;
    const owner = owners.get(ownership.key)!;
    const recorded = scopes.get(entry.scope)!.get(entry.key);
    const fenced = entry.host !== undefined && isFenced(entry.grant, entry.host);
    const verdict = judgeIntent(entry, {
      nowMs,
      fenced,
      owner,
      recorded,
      siblings: [...scopes.get(entry.eventId)!.values()],
    });
    if (verdict.kind !== 'send') return verdict;
    if (owner.id !== ownership.id && !blocks(owner, ownership) && ownership.windowFrom > owner.windowFrom) {
      owners.set(ownership.key, { ...ownership, unfinished: true });
      takeovers.set(ownership.key, ownership);
    }
    if (entry.rehearsal) return verdict;

    // Only a certain failure has given its quota back.
    const holdsQuota = recorded !== undefined && recorded.state !== 'failed';
    const refusal = entry.charges && !holdsQuota ? counters.take(entry.charges) : undefined;
    if (refusal) return { kind: 'over-quota', refusal };
    if (recorded && recorded.sender !== entry.sender && mayHaveHappened(recorded)) entry.wasUnknown = true;
    entry.judgedAt = judgedAt;
    const charges = holdsQuota
      ? ((JSON.parse(recorded.charges ?? 'null') as Charge[] | null) ?? undefined)
      : entry.charges;
    begun.push({ ...entry, charges });
    scopes
      .get(entry.scope)!
      .set(entry.key, { ...entry, state: 'sending', leaseEndsAt: nowMs + entry.leaseMs, charges: null });
    return verdict;
  });

  await replaceOwners(sql, [...takeovers.values()]);
  await beginWrites(sql, begun);
  await counters.save(sql);
  const goOn = entries.filter((_entry, index) =>
    ['send', 'recorded', 'in-flight', 'unknown'].includes(rulings[index]!.kind),
  );
  await saveMemos(
    sql,
    goOn.map(({ grant, memos }) => ({ run: grant, memos })),
  );
  return rulings;
}
