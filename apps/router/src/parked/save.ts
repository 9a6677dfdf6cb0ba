import { hasEnded, timeOfId } from '#events';
import { isDeadLetter, MARK, marksOf, messagesFor, toLedger, wakeAtOf, type Flow, type Snapshot } from '#flows';
import {
  archive,
  changeMarks,
  DAY_MS,
  deleteFlows,
  insertFlows,
  markedFlows,
  updateFlows,
  withdrawConfirmations,
  type Mark,
  type ParkedFlow,
} from '#ledger';
import { Mask } from '#telemetry';
import { saveAwards } from './awards.js';
import type { Entry } from './entry.js';
import type { TransactionContext } from './transaction.js';

export interface Saved {
  /** Flows that inputs brought along, also if an earlier try had already stored them. */
  arrived: Snapshot[];
  ended: Flow[];
  /** A run has begun to wait for an event. */
  watches: boolean;
  /** A task has come on offer, or an agent has room for one more. */
  offers: boolean;
  /** Flows that ended or began to wait. */
  halted: Snapshot[];
  wakeInMs: number;
}

/** A cancelled flow keeps its row, which fences any copy of it that is still on the bus. */
const staysParked = (flow: Flow): boolean =>
  !hasEnded(flow.status) || isDeadLetter(flow) || flow.status === 'cancelled';

/** History goes by the day of acceptance, so a flow that ended long after that keeps its row for the time instead. */
function lateEndingKeptUntil(flow: Flow, retentionMs: number, nowMs: number): number | undefined {
  if (staysParked(flow) || nowMs - timeOfId(flow.id) < retentionMs / 2) return undefined;
  const keptUntil = Math.max(...flow.timeline.map(({ endedAt }) => endedAt ?? 0)) + retentionMs;
  return keptUntil > nowMs ? keptUntil : undefined;
}

const hasJustEnded = ({ flow, before }: Entry): boolean =>
  hasEnded(flow.status) && (flow.status !== before?.status || flow.generation !== before.generation);

export async function save(context: TransactionContext, entries: readonly Entry[], nowMs: number): Promise<Saved> {
  const { sql, messages, keys, settings } = context;
  const inserted: ParkedFlow[] = [];
  const updated: ParkedFlow[] = [];
  const deleted: string[] = [];
  const addedMarks: Mark[] = [];
  const removedMarks: Mark[] = [];
  let firstWakeAt = Infinity;

  const mask = new Mask(settings.mask);
  for (const entry of entries) {
    const { flow, payload, before, step } = entry;
    const { id } = flow;
    const marks = marksOf(flow);
    const keptUntil = lateEndingKeptUntil(flow, context.settings.retentionDays * DAY_MS, nowMs);
    const added = [...marks].filter((mark) => !before?.marks.has(mark));
    addedMarks.push(...added.map((mark) => ({ mark, id })));
    for (const mark of before?.marks ?? []) if (!marks.has(mark)) removedMarks.push({ mark, id });
    // An event that was being stored during this transaction saw no mark, so a new wait looks once more.
    const wakeAt = added.some((mark) => mark.startsWith(MARK.watch)) ? nowMs : (wakeAtOf(flow) ?? keptUntil);
    firstWakeAt = Math.min(firstWakeAt, wakeAt ?? Infinity);
    if (staysParked(flow) || keptUntil) (before ? updated : inserted).push({ flow, payload, wakeAt });
    else if (before) deleted.push(id);

    for (const effect of step.effects) {
      messages.push(...messagesFor(mask.effect(effect, entry.payload), entry, keys));
      if (effect.kind !== 'cancelled') continue;
      for (const child of await markedFlows(sql, MARK.ancestor + id))
        messages.push(toLedger({ id: child, input: { kind: 'cancel' } }));
    }
  }

  const ended = entries.filter(hasJustEnded);
  await insertFlows(sql, inserted);
  await updateFlows(sql, updated);
  await deleteFlows(sql, deleted);
  await changeMarks(sql, addedMarks, removedMarks);
  await archive(sql, ended);
  const to = { sql, messages, ids: keys.ids };
  const idsOf = (some: readonly Entry[]): string[] => some.map(({ flow }) => flow.id);
  await withdrawConfirmations(to, idsOf(ended.filter(({ flow }) => flow.status === 'cancelled')), true);
  await withdrawConfirmations(
    to,
    idsOf(ended.filter(({ flow }) => flow.timeline.some(({ status }) => status === 'unconfirmed'))),
    false,
  );
  await saveAwards(context, entries, nowMs);
  return {
    arrived: entries.filter(({ brought }) => brought),
    ended: ended.map(({ flow }) => flow),
    watches: addedMarks.some(({ mark }) => mark.startsWith(MARK.watch)),
    offers:
      addedMarks.some(({ mark }) => mark.startsWith(MARK.offer)) ||
      removedMarks.some(({ mark }) => mark.startsWith(MARK.award)),
    halted: [
      ...ended,
      ...entries.filter(({ flow, before }) => flow.status === 'waiting' && before?.status !== 'waiting'),
    ],
    wakeInMs: firstWakeAt - nowMs,
  };
}
