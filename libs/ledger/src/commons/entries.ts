import {
  ENTRY_KINDS,
  MAX_REASON_LENGTH,
  reportFailures,
  type EntryFilter,
  type FailureFilter,
  type FailureReport,
  type MemoryEntry,
  type Statement,
} from '#commons';
import { firstIdAt } from '#events';
import { indexKey } from '#flows';
import { digest, parseJson, stringifyJson } from '#json';
import type { Sql } from '#state';
import { Conditions, rowsOf } from '../sql.js';

export interface NewEntry extends Statement {
  /** Names it within its event. Recording the same key again does nothing. */
  key: string;
  at: number;
  agent: string;
  /** The event that it is about. A flow will do. */
  about: { id: string; event: { eventId: string }; lineage?: { ancestors: readonly string[] } };
  /** These with masked values hidden. It is still found by the real ones. */
  shown?: Partial<Pick<Statement, 'action' | 'target'>>;
  /** Default `platform`. */
  origin?: MemoryEntry['origin'];
}

export interface EntryRow {
  id: string;
  entry: string;
}

export const entryOf = ({ id, entry }: EntryRow): MemoryEntry =>
  ({ entryId: id, ...(parseJson(entry) as object) }) as MemoryEntry;

const optionalKey = (text: string | undefined): string | undefined => (text === undefined ? text : indexKey(text));

function textOf(given: NewEntry): string {
  const { at, kind, agent, related, detail, about, origin = 'platform' } = given;
  const { action = given.action, target = given.target } = given.shown ?? {};
  const reason = given.reason?.slice(0, MAX_REASON_LENGTH);
  const { eventId } = about.event;
  return stringifyJson({ at, kind, agent, action, target, reason, eventId, related, origin, detail });
}

const ENTRIES = rowsOf<NewEntry>({
  key: ['text', ({ about, key }) => about.id + digest(key)],
  time: ['text', ({ at }) => firstIdAt(at)],
  kind: ['text', ({ kind }) => kind],
  agent: ['text', ({ agent }) => indexKey(agent)],
  action: ['text', ({ action }) => indexKey(action)],
  target: ['text', ({ target }) => optionalKey(target)],
  event_id: ['text', ({ about }) => about.id],
  alias: ['text', ({ about: { id, event } }) => (event.eventId === id ? undefined : indexKey(event.eventId))],
  ancestors: ['text', ({ about }) => about.lineage?.ancestors.join(',')],
  entry: ['text', textOf],
});

/** One statement, within the caller's transaction if it has one. Entries of one millisecond keep their order. */
export async function recordEntries(sql: Sql, entries: readonly NewEntry[]): Promise<void> {
  if (entries.length === 0) return;
  await sql.query(
    `INSERT INTO memory SELECT key, time || lpad(to_hex(nextval('memory_order')), 11, '0'),
       kind, agent, action, target, event_id, alias, ancestors, entry
     FROM ${ENTRIES.from} ORDER BY n ON CONFLICT DO NOTHING`,
    ENTRIES.parameters(entries),
  );
}

/** Newest first. */
export async function listEntries(sql: Sql, filter: EntryFilter, limit: number): Promise<MemoryEntry[]> {
  const { since, until } = filter;
  const where = new Conditions()
    .add(optionalKey(filter.agent), (agent) => `agent = ${agent}`)
    .add(optionalKey(filter.action), (action) => `action = ${action}`)
    .add(optionalKey(filter.target), (target) => `target = ${target}`)
    .add(since === undefined ? since : firstIdAt(since), (id) => `id > ${id}`)
    .add(until === undefined ? until : firstIdAt(until), (id) => `id < ${id}`)
    .add(filter.before, (id) => `id < ${id}`);
  const kinds = `${where.bind(filter.kind ? [filter.kind] : ENTRY_KINDS)}::text[]`;
  const page = `ORDER BY id DESC LIMIT ${where.bind(limit)}`;
  const event = filter.eventId === undefined ? undefined : where.bind(indexKey(filter.eventId));
  // OFFSET 0 keeps the planner on the event's few rows, whatever it makes of the other filters.
  const source = event
    ? `(SELECT * FROM memory WHERE event_id = ${event} OR alias = ${event} OFFSET 0) own WHERE kind = ANY(${kinds}) AND ${where}`
    : `unnest(${kinds}) wanted, LATERAL (SELECT id, entry FROM memory WHERE kind = wanted AND ${where} ${page}) found`;
  return (await sql.query<EntryRow>(`SELECT id, entry FROM ${source} ${page}`, where.parameters)).map(entryOf);
}

const FAILURES_WEIGHED = 100;

/** Has this failed before, and why? */
export async function failuresOf(sql: Sql, filter: FailureFilter): Promise<FailureReport> {
  const failures = await listEntries(sql, { ...filter, kind: 'failure' }, FAILURES_WEIGHED);
  const [completion] = failures.length > 0 ? await listEntries(sql, { ...filter, kind: 'completion' }, 1) : [];
  return reportFailures(failures, completion);
}
