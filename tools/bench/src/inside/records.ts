import { IdMaker } from '#events';
import { wakeAtOf, type Flow, type Snapshot } from '#flows';
import {
  countRecords,
  DAY_MS,
  HistoryPage,
  insertFlows,
  Ledger,
  listRecords,
  PageWriter,
  recordEntries,
  type RecordFilter,
} from '#ledger';
import { entryAt } from '../load/entries.js';
import { keyOf } from '../load/events.js';

const SEED_BATCH = 2000;
const SEED_DAYS = 25;
const SAMPLES = 1000;
/** More than a page of the events that come before a sample. */
const SAMPLE_PAGE = 110;

// An embedded ledger can be read only by the process that holds it, so the one that this process makes is noted.
let ledger: Ledger;
const note = (made: Ledger): Ledger => (ledger = made);
Object.defineProperty(Ledger.prototype, 'db', {
  set(this: Ledger, value: unknown) {
    Object.defineProperty(note(this), 'db', { value, enumerable: true });
  },
});

export function count(filter: RecordFilter): Promise<number> {
  return countRecords(ledger.db, filter);
}

export async function hasAll(bizKeys: string[], filter: RecordFilter): Promise<boolean> {
  for (const bizKey of bizKeys) if ((await count({ ...filter, bizKey })) === 0) return false;
  return true;
}

let seeded = 0;

export interface Sample {
  id: string;
  key: string;
}

/** It fills every column that is searched and every index, in a fifth of the disk, but cannot be shown. */
const hollowed = (flow: Flow): Snapshot => ({ flow: Object.assign(flow, { toJSON: () => null }), payload: '{}' });

/**
 * Copies of the newest such record, each with its own id and keys: all are dated before this process began. With
 * `hollow`, only the samples and the page before each are whole.
 */
export async function seed(status: 'succeeded' | 'waiting', copies: number, hollow = false): Promise<Sample[]> {
  const { snapshots } = await listRecords(ledger.db, { statuses: [status] }, { limit: 1, order: 'DESC' });
  const { flow, payload } = snapshots[0]!;
  const [ids, endMs, samples] = [new IdMaker(), performance.timeOrigin, [] as Sample[]];
  const spanMs = status === 'succeeded' ? SEED_DAYS * DAY_MS : 0;
  const every = Math.ceil(copies / SAMPLES);
  const copy = (n: number): Snapshot => {
    const [id, key] = [ids.next(Math.floor(endMs - spanMs * (1 - n / copies))), `old-${keyOf(seeded++)}`];
    const untilSample = (copies - 1 - n) % every;
    if (untilSample === 0) samples.push({ id, key });
    const event = { ...flow.event, eventId: id, bizKey: key, correlationId: key };
    const own = { ...flow, id, event, claim: key } satisfies Flow;
    return hollow && untilSample > SAMPLE_PAGE ? hollowed(own) : { flow: own, payload };
  };
  const pages = new PageWriter(ledger.db);
  const store = (batch: Snapshot[]): Promise<void> =>
    status === 'succeeded'
      ? ledger.withDays(() => pages.write(HistoryPage.of(batch)))
      : insertFlows(
          ledger.db,
          batch.map((one) => ({ ...one, wakeAt: wakeAtOf(one.flow) })),
        );
  let made = 0;
  const work = async (): Promise<void> => {
    while (made < copies) await store(Array.from({ length: Math.min(SEED_BATCH, copies - made) }, () => copy(made++)));
  };
  // One makes rows while the other's are stored.
  await Promise.all([work(), work()]);
  // Rows that had come one by one would have been analysed by now.
  const days = await ledger.db.query<{ name: string }>(
    `SELECT inhrelid::regclass::text AS name FROM pg_inherits WHERE inhparent = 'history'::regclass`,
  );
  for (const { name } of status === 'succeeded' ? days : [{ name: 'flows' }])
    await ledger.db.query(`ANALYZE ${name} (id, status, biz_key, correlation_id)`);
  return samples;
}

/** The entries of shared memory with these numbers, spread over the last six days. */
export async function seedMemory(from: number, to: number): Promise<void> {
  const atOf = (n: number): number => Math.floor(performance.timeOrigin - (6 * DAY_MS * (to - n)) / (to - from));
  for (let first = from; first < to; first += SEED_BATCH) {
    const numbers = Array.from({ length: Math.min(SEED_BATCH, to - first) }, (_, index) => first + index);
    await recordEntries(
      ledger.db,
      numbers.map((n) => entryAt(n, atOf(n))),
    );
  }
  await ledger.db.query('ANALYZE memory');
}
