import { Injectable } from '@nestjs/common';
import { hasEnded, looksLikeId, timeOfId, type EventRecord } from '#events';
import {
  acceptedRecord,
  decodeSnapshot,
  encodeSnapshot,
  indexKey,
  rankOf,
  recordOf,
  toLedger,
  type Snapshot,
} from '#flows';
import { DAY_MS, findRecord, Ledger, listRecords, type RecordFilter } from '#ledger';
import { HOT, LIVE_TTL_MS, Platform, readLive } from '#platform';
import { poll, within } from '#support';
import { DEFAULT_PAGE, type Page, type PageQuery } from '../http/page.js';
import { reaches, type Reach } from '../http/principal.js';
import { notFound, Problem } from '../http/problem.js';

/** An event that is in the log, and that no router has seen yet. */
interface Unseen {
  id: string;
}

/** With a live copy at hand, the ledger is not waited for longer than this. */
const LEDGER_WAIT_MS = 1000;
const CANCEL_WAIT_MS = 5000;

/** Looks events up wherever they are: in hot state while the bus owns them, then in the ledger. */
@Injectable()
export class Records {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  /** Hot state is read first: a flow leaves it only after the ledger has it, so it cannot slip between the two. */
  async find(eventId: string): Promise<Snapshot | Unseen | undefined> {
    const { hot, settings } = this.platform;
    const isGenerated = this.ledger.keys.ids.isOwn(eventId);
    const id = isGenerated ? eventId : ((await hot.get([HOT.alias(indexKey(eventId))]))[0] ?? eventId);
    const encoded = looksLikeId(id) ? await readLive(hot, id) : undefined;
    const reading = findRecord(this.ledger.db, eventId);
    if (encoded) return further(decodeSnapshot(encoded), await within(LEDGER_WAIT_MS, reading).catch(() => undefined));
    const isRetained = isGenerated && timeOfId(id) > Date.now() - settings.retentionDays * DAY_MS;
    return (await reading) ?? (isRetained || id !== eventId ? { id } : undefined);
  }

  /** To a key that is limited to other sources, an event does not exist. */
  private async findFor(eventId: string, caller: Reach): Promise<Snapshot | Unseen> {
    const found = await this.find(eventId);
    if (!found || ('flow' in found && !reaches(caller, found.flow))) throw notFound(`event "${eventId}"`);
    return found;
  }

  async get(eventId: string, caller: Reach = {}): Promise<EventRecord> {
    const found = await this.findFor(eventId, caller);
    return 'flow' in found ? this.shown(found) : { ...acceptedRecord(found.id), eventId };
  }

  /** Newest first. */
  async list(filter: RecordFilter, { limit = DEFAULT_PAGE, cursor }: PageQuery): Promise<Page<EventRecord>> {
    const { snapshots, more } = await listRecords(
      this.ledger.db,
      { ...filter, beforeId: cursor ?? filter.beforeId },
      { limit, order: 'DESC' },
    );
    return {
      items: snapshots.map((snapshot) => this.shown(snapshot)),
      nextCursor: more ? snapshots.at(-1)!.flow.id : null,
    };
  }

  /** The record as it stands once the cancellation has taken effect, or after a few seconds. */
  async cancel(eventId: string, caller: Reach = {}): Promise<EventRecord> {
    const { bus, hot } = this.platform;
    const snapshot = await poll(CANCEL_WAIT_MS, async () => {
      const found = await this.findFor(eventId, caller);
      return 'flow' in found ? found : undefined;
    });
    if (!snapshot) throw new Problem(503, 'NOT_ROUTED_YET', 'No router has seen the event yet. Try again.');
    const { flow } = snapshot;
    if (flow.status === 'cancelled') return this.shown(snapshot);
    if (hasEnded(flow.status))
      throw new Problem(409, 'ALREADY_ENDED', `The event has already ended as ${flow.status}.`);

    const { topic, message, key } = toLedger({
      id: flow.id,
      input: { kind: 'cancel' },
      snapshot: flow.parked ? undefined : encodeSnapshot(snapshot),
    });
    await bus.offer(topic, message, key);
    await hot.set([{ key: HOT.cancelled(flow.id), value: '1', ttlMs: 7 * LIVE_TTL_MS }]);
    const ended = await poll(CANCEL_WAIT_MS, async () => {
      const record = await this.get(eventId, caller);
      return hasEnded(record.status) ? record : undefined;
    });
    return ended ?? this.shown(snapshot);
  }

  shown(snapshot: Snapshot): EventRecord {
    return recordOf(this.platform.mask.snapshot(snapshot));
  }
}

function further(live: Snapshot, stored: Snapshot | undefined): Snapshot {
  if (!stored) return live;
  if (stored.flow.id === live.flow.id) return rankOf(stored.flow) >= rankOf(live.flow) ? stored : live;
  return stored.flow.id > live.flow.id && stored.flow.status !== 'duplicate' ? stored : live;
}
