import { budgetOf, chargeRefused, chargesFor } from '#budgets';
import { firstIdAt, timeOfId } from '#events';
import { apply, isOpen, termsOf, type Answer, type OpenWait, type Run } from '#flows';
import { parseVerbatim, RawJson, stringifyJson, type JsonObject } from '#json';
import { decidedAmong, listRecords, LockedCounters } from '#ledger';
import { compileMatch } from '#match';
import type { Sql } from '#state';
import type { Entry } from './entry.js';

interface Waiting<Kind extends OpenWait['kind']> {
  entry: Entry;
  run: Run;
  wait: Extract<OpenWait, { kind: Kind }>;
}

function waitsOf<Kind extends OpenWait['kind']>(entries: readonly Entry[], kind: Kind): Waiting<Kind>[] {
  return entries.flatMap((entry) =>
    entry.flow.runs
      .filter(isOpen)
      .flatMap(
        (run) =>
          run.waits?.filter((wait) => wait.kind === kind).map((wait) => ({ entry, run, wait }) as Waiting<Kind>) ?? [],
      ),
  );
}

function answer({ entry, run }: { entry: Entry; run: Run }, given: Answer): void {
  apply(entry.step, { kind: 'answer', run: entry.flow.runs.indexOf(run), answer: given });
}

/** Answers the waits whose answer is already in the ledger. Asking at every transition means that none can be missed. */
export async function lookUpAnswers(sql: Sql, entries: readonly Entry[]): Promise<void> {
  const waiting = entries.filter(({ flow }) => flow.runs.some(({ waits }) => waits?.length));
  if (waiting.length === 0) return;

  const confirmations = waitsOf(waiting, 'confirmation');
  const decided = await decidedAmong(
    sql,
    confirmations.map(({ wait }) => wait.id),
  );
  for (const each of confirmations)
    if (decided.has(each.wait.id)) answer(each, { key: each.wait.key, value: 'null', failed: true });

  await reserveSubAgents(
    sql,
    waitsOf(waiting, 'spawn').filter(({ wait }) => wait.launch !== undefined),
  );
  for (const each of waitsOf(waiting, 'event')) {
    const found = await findAwaitedEvent(sql, each);
    if (found) answer(each, found);
  }
}

async function reserveSubAgents(sql: Sql, spawns: readonly Waiting<'spawn'>[]): Promise<void> {
  const charges = spawns.map(({ entry }) => chargesFor(budgetOf(termsOf(entry.flow)), 'maxSubAgents', 1));
  const counters = await LockedCounters.lock(sql, charges.flat());
  spawns.forEach((spawn, index) => {
    const refusal = counters.take(charges[index]!);
    if (!refusal) return;
    const error = chargeRefused(refusal.charge, refusal.used, { stage: 'spawn' });
    answer(spawn, {
      key: spawn.wait.key,
      value: JSON.stringify({ success: false, agent: spawn.wait.target, error }),
      failed: true,
    });
  });
  await counters.save(sql);
}

const PAGE = 100;

/** The earliest match since the root event was accepted that this run has not had yet. */
async function findAwaitedEvent(
  sql: Sql,
  { entry: { flow }, run, wait }: Waiting<'event'>,
): Promise<Answer | undefined> {
  const match = parseVerbatim(wait.match) as JsonObject;
  const matches = compileMatch(match);
  const types = [match.eventType].flat();
  const eventTypes = types.every((type) => typeof type === 'string') ? types : undefined;
  const ancestors = flow.lineage?.ancestors ?? [];
  const taken = new Set([flow.id, ...ancestors, ...(run.answers?.map(({ from }) => from) ?? [])]);
  let afterId = firstIdAt(timeOfId(ancestors[0] ?? flow.id));
  for (;;) {
    const { snapshots, more } = await listRecords(
      sql,
      { [wait.by]: wait.value, eventTypes, afterId },
      { limit: PAGE, order: 'ASC' },
    );
    for (const { flow: other, payload } of snapshots) {
      if (
        taken.has(other.id) ||
        other.status === 'duplicate' ||
        !matches({ ...other.event, payload: parseVerbatim(payload) })
      )
        continue;
      return { key: wait.key, from: other.id, value: stringifyJson({ ...other.event, payload: new RawJson(payload) }) };
    }
    if (!more) return undefined;
    afterId = snapshots.at(-1)!.flow.id;
  }
}
