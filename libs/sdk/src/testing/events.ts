import { readEvent, readJson, type EventHead, type ReachEvent } from '#events';
import { parseJson, stringifyJson, type JsonText } from '#json';

const LIMITS = { eventBytes: 2 ** 20, nesting: 64 };

/** Checks an event as the gateway does, and throws an InvalidEventError. `given` wins over `defaults`. */
export function testEvent(given: JsonText, eventId: string, defaults: Partial<EventHead>): ReachEvent {
  const fields = { ...defaults, ...(readJson(given, LIMITS) as object) };
  const { event, payload } = readEvent(fields, { eventId, occurredAt: Date.now() }, LIMITS);
  return { ...event, payload: parseJson(payload) as ReachEvent['payload'] };
}

export const optionalJson = (value: unknown): JsonText | undefined =>
  value === undefined ? undefined : stringifyJson(value);

export const optionalValue = (text: JsonText | undefined): unknown =>
  text === undefined ? undefined : parseJson(text);
