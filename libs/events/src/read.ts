import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { closest } from 'fastest-levenshtein';
import {
  isJsonObject,
  isLargerThan,
  nestsDeeperThan,
  parseVerbatim,
  RawJson,
  stringifyJson,
  type JsonObject,
  type JsonText,
} from '#json';
import { PLATFORM_SOURCE, type EventHead, type Priority } from './event.js';
import { EVENT_SCHEMA } from './schema.js';

export class InvalidEventError extends Error {
  override readonly name = 'InvalidEventError';

  constructor(
    readonly code: 'INVALID_JSON' | 'INVALID_EVENT' | 'TOO_LARGE' | 'TOO_DEEP',
    message: string,
    readonly field?: string,
  ) {
    super(message);
  }
}

export interface EventLimits {
  eventBytes: number;
  nesting: number;
}

const KEYS = ['eventId', 'correlationId', 'bizKey', 'orderKey'] as const;
/** Far above any allowed nesting, and low enough that no recursion overflows the stack. */
const PARSE_NESTING = 1024;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)$/i;
let validate: ValidateFunction | undefined;

/** Parses a sender's text, keeping every digit. */
export function readJson(text: string, limits: EventLimits): unknown {
  if (nestsDeeperThan(text, PARSE_NESTING)) throw tooDeep(limits);
  try {
    return parseVerbatim(text);
  } catch (error) {
    throw new InvalidEventError('INVALID_JSON', `Not valid JSON: ${(error as Error).message}`);
  }
}

/** Checks a parsed event and fills its defaults. */
export function readEvent(
  value: unknown,
  defaults: { eventId: string; occurredAt: number },
  limits: EventLimits,
): { event: EventHead; payload: JsonText } {
  if (!isJsonObject(value)) throw new InvalidEventError('INVALID_EVENT', 'An event must be a JSON object.');
  validate ??= new Ajv({ allowUnionTypes: true, verbose: true, meta: false, validateSchema: false }).compile(
    EVENT_SCHEMA,
  );
  if (!validate(value) && !validate(respell(value))) throw explain(validate.errors![0]!);
  const fields: JsonObject = value;
  if (fields.payload instanceof RawJson) throw invalid('payload', 'must be an object');
  if (fields.source === PLATFORM_SOURCE) throw invalid('source', `"${PLATFORM_SOURCE}" is kept for platform events`);

  const payload = fields.payload ? stringifyJson(fields.payload) : '{}';
  if (isLargerThan(payload, limits.eventBytes)) throw eventTooLarge(limits);
  if (nestsDeeperThan(payload, limits.nesting)) throw tooDeep(limits);

  const event: EventHead = {
    eventId: defaults.eventId,
    eventType: fields.eventType as string,
    source: fields.source as string,
    occurredAt: readTime(fields, 'occurredAt') ?? defaults.occurredAt,
    priority: (fields.priority as Priority | null) ?? 'normal',
  };
  for (const key of KEYS) if (fields[key] != null) event[key] = String(fields[key]);
  if (fields.deliverAt != null) event.deliverAt = readTime(fields, 'deliverAt');
  return { event, payload };
}

export function eventTooLarge({ eventBytes }: EventLimits): InvalidEventError {
  return new InvalidEventError('TOO_LARGE', `The event is over ${eventBytes} bytes (limits.eventBytes).`, 'payload');
}

function tooDeep({ nesting }: EventLimits): InvalidEventError {
  return new InvalidEventError('TOO_DEEP', `JSON nests deeper than ${nesting} levels (limits.nesting).`, 'payload');
}

/** Spellings with one meaning: a 64-bit number as a key, a priority in capitals. */
function respell(fields: JsonObject): JsonObject {
  for (const key of KEYS) if (fields[key] instanceof RawJson) fields[key] = fields[key].text;
  if (typeof fields.priority === 'string') fields.priority = fields.priority.toLowerCase();
  return fields;
}

function readTime(fields: JsonObject, field: string): number | undefined {
  const value = fields[field] as number | string | null | undefined;
  if (typeof value !== 'string') return value == null ? undefined : Math.round(value);
  const [, date, time, zone] = ISO_TIME.exec(value.trim()) ?? [];
  const ms = Date.parse(`${date}T${time?.replace(',', '.')}${zone?.length === 3 ? `${zone}:00` : zone?.toUpperCase()}`);
  // Date.parse turns 30 February into a day of March.
  if (Number.isNaN(ms) || !new Date(date!).toISOString().startsWith(date!)) {
    throw invalid(field, 'must be epoch milliseconds or a real ISO 8601 time with a zone, as in 2027-01-31T09:30:00Z');
  }
  return ms;
}

function invalid(field: string, cause: string): InvalidEventError {
  return new InvalidEventError('INVALID_EVENT', `${field} ${cause}.`, field);
}

function explain({ keyword, params, instancePath, message }: ErrorObject): InvalidEventError {
  const field = instancePath.slice(1);
  if (keyword === 'required') return invalid(params.missingProperty as string, 'is required');
  if (keyword === 'enum') return invalid(field, 'must be high, normal or low');
  if (keyword === 'minLength') return invalid(field, 'must not be empty');
  if (keyword === 'type') {
    const types = [params.type as string | string[]].flat().filter((type) => type !== 'null');
    return invalid(field, `must be of type ${types.join(' or ')}`);
  }
  if (keyword !== 'additionalProperties') return invalid(field, message!);
  const unknown = (params.additionalProperty as string).slice(0, 64);
  const nearest = closest(unknown, Object.keys(EVENT_SCHEMA.properties));
  return invalid(unknown, `is not a field of an event (the nearest is ${nearest}); your own data goes in payload`);
}
