import { isUtf8 } from 'node:buffer';
import { eventTooLarge, InvalidEventError, readJson, type EventLimits } from '#events';
import { isJsonObject, isLargerThan, nestsDeeperThan, stringifyJson, type JsonObject, type JsonText } from '#json';

/** A payload as it will be stored, and as templates read it. */
export interface Content {
  text: JsonText;
  value: JsonObject;
}

const BOM = '\uFEFF';
/** Valid JSON has these only between its tokens. */
const LAYOUT = /[\t\r\n]\s*/g;

export function utf8Of(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new InvalidEventError('INVALID_JSON', 'The body is not UTF-8.');
  const text = bytes.toString();
  return text[0] === BOM ? text.slice(1) : text;
}

/** A payload is an object, so anything else is put under `value`. */
export const asPayload = (value: unknown): JsonObject => (isJsonObject(value) ? value : { value });

export const opensJson = (text: string): boolean => /^\s*[{[]/.test(text);

/** The sender's own text is kept, which keeps every digit and saves writing it anew. */
export function jsonContent(json: string, limits: EventLimits): Content {
  if (isLargerThan(json, limits.eventBytes)) throw eventTooLarge(limits);
  const value = readJson(json, limits);
  const text = json.replace(LAYOUT, '').trim();
  return checked({ text: isJsonObject(value) ? text : `{"value":${text}}`, value: asPayload(value) }, limits);
}

export function contentOf(value: JsonObject, limits: EventLimits): Content {
  return checked({ text: stringifyJson(value), value }, limits);
}

function checked(content: Content, limits: EventLimits): Content {
  if (isLargerThan(content.text, limits.eventBytes)) throw eventTooLarge(limits);
  if (!nestsDeeperThan(content.text, limits.nesting)) return content;
  throw new InvalidEventError('TOO_DEEP', `JSON nests deeper than ${limits.nesting} levels (limits.nesting).`);
}
