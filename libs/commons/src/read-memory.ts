import { stringifyJson } from '#json';
import { ENTRY_KINDS, RECORDED_KINDS, type EntryFilter, type FailureFilter, type Statement } from './entry.js';
import { fieldsIn, InvalidInput, oneOf, textIn, wholeIn } from './input.js';

export const MAX_NAME_LENGTH = 512;
export const MAX_REASON_LENGTH = 2000;
/** The latest time that an id can hold. */
export const MAX_TIME_MS = 36 ** 9 - 1;
const MAX_RELATED = 32;
const MAX_DETAIL_BYTES = 8192;
const ENTRY_ID = /^[0-9a-z]{1,64}$/;

const optional = <T>(given: unknown, read: (given: unknown) => T): T | undefined =>
  given === undefined ? undefined : read(given);
const nameIn = (field: string, given: unknown): string | undefined =>
  optional(given, () => textIn(field, given, MAX_NAME_LENGTH));
const timeIn = (field: string, given: unknown): number | undefined =>
  optional(given, () => wholeIn(field, given, 0, MAX_TIME_MS));

/** `key` tells apart entries that a run would otherwise take for one. */
export function readStatement(given: unknown): Statement & { key?: string } {
  const fields = fieldsIn('entry', given, ['kind', 'action', 'target', 'reason', 'related', 'detail', 'key']);
  const { related, detail } = fields;
  if (related !== undefined && (!Array.isArray(related) || related.length > MAX_RELATED))
    throw new InvalidInput('related', `must be a list of at most ${MAX_RELATED} event ids.`);
  if (detail !== undefined && Buffer.byteLength(stringifyJson(detail)) > MAX_DETAIL_BYTES)
    throw new InvalidInput('detail', `must be at most ${MAX_DETAIL_BYTES} bytes of JSON.`);
  return {
    kind: oneOf('kind', fields.kind, RECORDED_KINDS),
    action: textIn('action', fields.action, MAX_NAME_LENGTH),
    target: nameIn('target', fields.target),
    reason: optional(fields.reason, (reason) => textIn('reason', reason, MAX_REASON_LENGTH)),
    related: (related as unknown[] | undefined)?.map((id) => textIn('related', id, MAX_NAME_LENGTH)),
    detail,
    key: nameIn('key', fields.key),
  };
}

export function readQuery(given: unknown): EntryFilter & { limit: number } {
  const known = ['kind', 'agent', 'action', 'target', 'eventId', 'since', 'until', 'before', 'limit'];
  const fields = fieldsIn('query', given, known);
  const before = nameIn('before', fields.before);
  if (before !== undefined && !ENTRY_ID.test(before)) throw new InvalidInput('before', 'must be an entryId.');
  return {
    kind: optional(fields.kind, (kind) => oneOf('kind', kind, ENTRY_KINDS)),
    agent: nameIn('agent', fields.agent),
    action: nameIn('action', fields.action),
    target: nameIn('target', fields.target),
    eventId: nameIn('eventId', fields.eventId),
    since: timeIn('since', fields.since),
    until: timeIn('until', fields.until),
    before,
    limit: wholeIn('limit', fields.limit ?? 20, 1, 100),
  };
}

export function readFailureFilter(given: unknown): FailureFilter {
  const { agent, action, target, since } = readQuery(fieldsIn('query', given, ['agent', 'action', 'target', 'since']));
  if ((agent ?? action ?? target) === undefined)
    throw new InvalidInput('query', 'needs an action, a target or an agent.');
  return { agent, action, target, since };
}

export function readChainQuery(given: unknown): { eventId?: string } {
  return { eventId: nameIn('eventId', fieldsIn('query', given, ['eventId']).eventId) };
}
