import { hasEnded, looksLikeId, type Status } from '#events';
import { indexKey, type Snapshot } from '#flows';
import type { Sql } from '#state';
import { byPeriod, type FacetSearch } from './facets.js';
import { snapshotOf, type RecordRow } from './record-columns.js';
import { Conditions } from './sql.js';

export interface RecordFilter {
  statuses?: Status[];
  eventIds?: string[];
  correlationId?: string;
  bizKey?: string;
  eventTypes?: string[];
  /** See `originOf`. */
  origins?: readonly string[];
  routeId?: string;
  agent?: string;
  errorCode?: string;
  /** Ids, or bounds from `firstIdAt`; both exclusive. */
  afterId?: string;
  beforeId?: string;
}

/** A page ends early once it holds this much, so that large payloads cannot make one answer huge. */
const MAX_PAGE_BYTES = 16 * 2 ** 20;

function conditionsOf(filter: RecordFilter): Conditions {
  const key = (text: string | undefined): string | undefined => (text === undefined ? text : indexKey(text));
  const where = new Conditions();
  const only = filter.statuses?.length === 1 ? filter.statuses[0] : undefined;
  return where
    .add(only ?? filter.statuses, (value) => (only ? `status = ${value}` : `status = ANY(${value})`))
    .add(filter.eventIds?.map(indexKey), (ids) => {
      return `(id = ANY(${where.bind(filter.eventIds!.filter(looksLikeId))}) OR alias = ANY(${ids}))`;
    })
    .add(key(filter.correlationId), (value) => `correlation_id = ${value}`)
    .add(key(filter.bizKey), (value) => `biz_key = ${value}`)
    .add(filter.eventTypes?.map(indexKey), (values) => `event_type = ANY(${values})`)
    .add(filter.origins?.map(indexKey), (values) => `origin = ANY(${values})`)
    .add(key(filter.routeId), (value) => `route_id = ${value}`)
    .add(key(filter.agent), (value) => `${value} = ANY(string_to_array(agents, ','))`)
    .add(key(filter.errorCode), (value) => `error_code = ${value}`)
    .add(filter.afterId, (id) => `id > ${id}`)
    .add(filter.beforeId, (id) => `id < ${id}`);
}

/** Parked flows, and history for those that are not parked. Open events and dead letters are always parked. */
function sources({ statuses }: RecordFilter, where: Conditions): string[] {
  const parked = `flows WHERE ${where}`;
  if (statuses?.every((status) => !hasEnded(status) || status === 'dead' || status === 'manual')) return [parked];
  // OFFSET 0 keeps this a lookup per row, which stops with the page, rather than a join with all of `flows`.
  return [parked, `history WHERE ${where} AND NOT EXISTS (SELECT FROM flows WHERE flows.id = history.id OFFSET 0)`];
}

/** None where an index of history's own narrows the search. */
function facetsWanted(filter: RecordFilter): FacetSearch['wanted'] {
  const { eventIds, correlationId, bizKey, statuses, agent, eventTypes, routeId, origins, errorCode } = filter;
  if ((eventIds ?? correlationId ?? bizKey) !== undefined || statuses?.includes('succeeded') === false) return [];
  const given = { agents: agent, event_type: eventTypes, route_id: routeId, origin: origins, error_code: errorCode };
  return Object.entries(given).flatMap(([column, values]) =>
    values === undefined ? [] : [[column as keyof typeof given, [values].flat().map(indexKey)]],
  );
}

export async function listRecords(
  sql: Sql,
  filter: RecordFilter,
  { limit, order }: { limit: number; order: 'ASC' | 'DESC' },
): Promise<{ snapshots: Snapshot[]; more: boolean }> {
  const where = conditionsOf(filter);
  const limited = `LIMIT ${where.bind(limit + 1)}`;
  const first = `ORDER BY id ${order} ${limited}`;
  const select = (source: string): string => `SELECT id, flow, payload FROM ${source} ${first}`;
  const search = { ...filter, wanted: facetsWanted(filter), order };
  const parts = sources(filter, where).map((source) =>
    source.startsWith('history') && search.wanted.length > 0
      ? `(${byPeriod(search, where, (inPeriod) => select(`${source} AND ${inPeriod}`))} ${limited})`
      : `(${select(source)})`,
  );
  const rows = await sql.query<RecordRow & { fits: boolean }>(
    `SELECT fits, CASE WHEN fits THEN flow END AS flow, CASE WHEN fits THEN payload END AS payload FROM (
       SELECT *, sum(size) OVER (ORDER BY id ${order}) - size < ${MAX_PAGE_BYTES} AS fits
       FROM (SELECT *, octet_length(flow) + octet_length(payload) AS size FROM (${parts.join(' UNION ALL ')}) found ${first}) page
     ) sized ORDER BY id ${order}`,
    where.parameters,
  );
  const kept = rows.filter(({ fits }) => fits).slice(0, limit);
  return { snapshots: kept.map(snapshotOf), more: kept.length < rows.length };
}

export async function countRecords(sql: Sql, filter: RecordFilter): Promise<number> {
  const where = conditionsOf(filter);
  const counts = sources(filter, where).map((source) => `(SELECT count(*) FROM ${source})`);
  const [row] = await sql.query<{ count: number }>(`SELECT ${counts.join(' + ')} AS count`, where.parameters);
  return row!.count;
}

/** Senders' ids need not be unique: of several events with one, this is the latest that is not a duplicate. */
export async function findRecord(sql: Sql, eventId: string): Promise<Snapshot | undefined> {
  const columns = 'id, status, rank, flow, payload';
  const parts = ['flows', 'history'].flatMap((table) => [
    `SELECT ${columns} FROM ${table} WHERE alias = $1`,
    `SELECT ${columns} FROM ${table} WHERE id = $2`,
  ]);
  const [row] = await sql.query<RecordRow>(
    `SELECT flow, payload FROM (${parts.join(' UNION ALL ')}) found ORDER BY status = 'duplicate', id DESC, rank DESC LIMIT 1`,
    [indexKey(eventId), looksLikeId(eventId) ? eventId : null],
  );
  return row && snapshotOf(row);
}

export interface StoredClaim {
  id: string;
  claim: string;
  untilMs: number;
  /** Set where the sender gave the id. */
  flow: string | null;
}

/** A page of the claims that events hold, newest first. */
export function storedClaims(
  sql: Sql,
  table: 'flows' | 'history',
  beforeId: string,
  limit: number,
): Promise<StoredClaim[]> {
  return sql.query<StoredClaim>(
    `SELECT id, claim, claim_until AS "untilMs", CASE WHEN alias IS NOT NULL THEN flow END AS flow FROM ${table}
     WHERE id < $1 AND claim IS NOT NULL AND status <> 'duplicate' ORDER BY id DESC LIMIT $2`,
    [beforeId, limit],
  );
}

/** For each of these events that the ledger has. One that waits for a person is unfinished. */
export async function progressOf(sql: Sql, ids: readonly string[]): Promise<Map<string, 'unfinished' | 'finished'>> {
  const rows = await sql.query<{ id: string; unfinished: boolean }>(
    `SELECT id, bool_or(unfinished) AS unfinished FROM (
       SELECT id, status IN ('running', 'waiting', 'manual') AS unfinished FROM flows WHERE id = ANY($1)
       UNION ALL SELECT id, false FROM history WHERE id = ANY($1)
     ) found GROUP BY id`,
    [ids],
  );
  return new Map(rows.map(({ id, unfinished }) => [id, unfinished ? 'unfinished' : 'finished']));
}
