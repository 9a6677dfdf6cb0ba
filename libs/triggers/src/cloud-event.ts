import { isUtf8 } from 'node:buffer';
import { InvalidEventError, readJson, type EventLimits } from '#events';
import { isJsonObject, valueAt, type JsonObject } from '#json';
import { asPayload, opensJson, utf8Of } from './content.js';

/** The event in a message, or undefined if that is not a CloudEvent. */
type Binding = (headers: JsonObject, body: Buffer | undefined | null, limits: EventLimits) => JsonObject | undefined;

export const CLOUD_EVENT_BATCH = /^application\/cloudevents-batch/i;
const STRUCTURED = /^application\/cloudevents/i;
const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
/** Where a payload keeps the attributes that have no field in an event. */
const OTHER_ATTRIBUTES = '_cloudEvent';

const invalid = (field: string, cause: string): InvalidEventError =>
  new InvalidEventError('INVALID_EVENT', `The CloudEvent's ${field} ${cause}.`, field);

function toEvent(attributes: JsonObject, data: JsonObject): JsonObject {
  const { specversion, id, source, type, time, datacontenttype, correlationid, partitionkey, ...others } = attributes;
  if (specversion !== '1.0') throw invalid('specversion', 'must be "1.0"');
  for (const [name, value] of Object.entries({ id, source, type }))
    if (typeof value !== 'string' || value === '') throw invalid(name, 'must be a string that is not empty');
  if (datacontenttype && !JSON_TYPE.test(String(datacontenttype))) others.datacontenttype = datacontenttype;
  let payload = data;
  if (Object.keys(others).length > 0)
    payload = { ...(OTHER_ATTRIBUTES in data ? { value: data } : data), [OTHER_ATTRIBUTES]: others };
  return {
    eventType: type,
    source,
    bizKey: id,
    occurredAt: time,
    correlationId: correlationid,
    orderKey: partitionkey,
    payload,
  };
}

/** The `traceparent` attribute of the CloudEvent that this event was made from. It wins over that of its carrier. */
export function cloudEventTrace(event: unknown): string | undefined {
  const trace = valueAt(event, ['payload', OTHER_ATTRIBUTES, 'traceparent']);
  return typeof trace === 'string' ? trace : undefined;
}

/** The event, as a sender would post it, for a CloudEvent in the JSON format. */
export function fromStructured(value: unknown): JsonObject {
  if (!isJsonObject(value)) throw new InvalidEventError('INVALID_EVENT', 'A CloudEvent must be a JSON object.');
  const { data, data_base64: base64, ...attributes } = value;
  if (base64 == null) return toEvent(attributes, asPayload(data ?? {}));
  if (typeof base64 !== 'string') throw invalid('data_base64', 'must be a string');
  return toEvent(attributes, { base64 });
}

function dataOf(bytes: Buffer, contentType: string | undefined, limits: EventLimits): JsonObject {
  if (bytes.length === 0) return {};
  if (!isUtf8(bytes) || contentType === 'application/octet-stream') return { base64: bytes.toString('base64') };
  const text = utf8Of(bytes);
  if (contentType && !JSON_TYPE.test(contentType)) return { value: text };
  try {
    return asPayload(readJson(text, limits));
  } catch (error) {
    // The official SDK labels bare text as JSON unless told otherwise.
    if (contentType && opensJson(text)) throw error;
    return { value: text };
  }
}

function binding(prefix: string, decode: (text: string) => string): Binding {
  const version = `${prefix}specversion`;
  return (headers, body, limits) => {
    const contentType = headers['content-type'] as string | undefined;
    if (contentType && STRUCTURED.test(contentType)) return fromStructured(readJson(body ? utf8Of(body) : '', limits));
    if (headers[version] === undefined) return undefined;
    const attributes = Object.entries(headers)
      .filter(([name]) => name.startsWith(prefix))
      .map(([name, value]) => [name.slice(prefix.length), decode(String(value))]);
    const data = body ? dataOf(body, contentType, limits) : {};
    return toEvent({ ...(Object.fromEntries(attributes) as JsonObject), datacontenttype: contentType }, data);
  };
}

/** Not every sender encodes, so a `%` that starts no escape stands for itself. */
function percentDecoded(header: string): string {
  const text = /^".*"$/.test(header) ? header.slice(1, -1).replace(/\\(.)/g, '$1') : header;
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const cloudEventOverHttp = binding('ce-', percentDecoded);
export const cloudEventOverKafka = binding('ce_', (text) => text);
