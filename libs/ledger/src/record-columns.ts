import {
  agentsOfFlow,
  aliasOf,
  errorOf,
  indexKey,
  originOf,
  rankOf,
  windowEndOf,
  type Flow,
  type Snapshot,
} from '#flows';
import { rowsOf } from './sql.js';

const optionalKey = (text: string | undefined): string | undefined => (text === undefined ? text : indexKey(text));

/** The columns that parked flows and history share. All but the last two exist to be searched. */
export const RECORD_COLUMNS = {
  id: ['text', ({ flow }) => flow.id],
  rank: ['bigint', ({ flow }) => rankOf(flow)],
  status: ['text', ({ flow }) => flow.status],
  alias: ['text', ({ flow }) => aliasOf(flow)],
  biz_key: ['text', ({ flow }) => optionalKey(flow.event.bizKey)],
  correlation_id: ['text', ({ flow }) => optionalKey(flow.event.correlationId)],
  event_type: ['text', ({ flow }) => indexKey(flow.event.eventType)],
  origin: ['text', ({ flow }) => indexKey(originOf(flow))],
  route_id: ['text', ({ flow }) => optionalKey(flow.plans[0]?.routeId)],
  agents: ['text', ({ flow }) => agentsOfFlow(flow).join(',')],
  error_code: ['text', ({ flow }) => optionalKey(errorOf(flow)?.code)],
  claim: ['text', ({ flow }) => flow.claim],
  claim_until: ['bigint', ({ flow }) => flow.claim && windowEndOf(flow)],
  flow: ['text', ({ flow }) => JSON.stringify(flow)],
  payload: ['text', ({ payload }) => payload],
} satisfies Parameters<typeof rowsOf<Snapshot>>[0];

export const RECORD_ROWS = rowsOf<Snapshot>(RECORD_COLUMNS);

const NAMES = Object.keys(RECORD_COLUMNS);
export const columnIndex = (name: keyof typeof RECORD_COLUMNS): number => NAMES.indexOf(name);

/** Those that a transition can change. */
export const CHANGING_COLUMNS = [
  'rank',
  'status',
  'route_id',
  'agents',
  'error_code',
  'claim',
  'claim_until',
  'flow',
] as const;

export interface RecordRow {
  flow: string;
  payload: string;
}

export function snapshotOf({ flow, payload }: RecordRow): Snapshot {
  return { flow: JSON.parse(flow) as Flow, payload };
}
