import { permanent, PLATFORM_SOURCE, timeOfId, type EventHead } from '#events';
import { digest, stringifyJson } from '#json';
import { originOf, sessionSpaceOf, type Accepted } from './accepted.js';
import { encodeAccepted, type Outgoing } from './messages.js';

/** What a platform event takes from the event that it is about. */
export interface Subject {
  id: string;
  eventId: string;
  correlationId?: string;
  origin?: string;
  sessionSpace?: string;
  platform?: string[];
  trace?: string;
}

export function subjectOf(accepted: Accepted, within = accepted.trace): Subject {
  const { id, event, lineage } = accepted;
  const { eventId, correlationId } = event;
  return {
    id,
    eventId,
    correlationId,
    origin: originOf(accepted),
    sessionSpace: sessionSpaceOf(accepted),
    platform: lineage?.platform,
    trace: within,
  };
}

/**
 * An event of the platform's own, or none if the subject itself follows from one of that type.
 * `occasion` tells it from others of its type about the same subject.
 */
export function platformEvent(
  id: string,
  subject: Subject,
  { eventType, occasion, payload }: { eventType: string; occasion: string | number; payload: object },
): Outgoing[] {
  const { platform = [], correlationId } = subject;
  if (platform.includes(eventType)) return [];
  const event = { ...platformHead(id, eventType), correlationId, bizKey: digest(subject.id, eventType, occasion) };
  // It has no ancestors, so that cancelling the subject does not cancel the page about it.
  const lineage = {
    ancestors: [],
    parentId: subject.eventId,
    origin: subject.origin,
    sessionSpace: subject.sessionSpace,
    platform: [...platform, eventType],
    trace: subject.trace,
  };
  return [encodeAccepted({ id, event, lineage }, stringifyJson(payload))];
}

/** Room for base64 within the largest message. */
const MAX_KEPT_BYTES = 5 * 2 ** 20;

/** A dead letter that keeps the bytes of a stored record which could not be read. */
export function setAside(
  id: string,
  record: { topic: string; position: string; bytes: Buffer },
  cause: string,
): Outgoing {
  const { topic, position, bytes } = record;
  const error = permanent('UNDECODABLE', `The record at ${position} of ${topic} could not be read: ${cause}`);
  const base64 = bytes.subarray(0, MAX_KEPT_BYTES).toString('base64');
  const payload = stringifyJson({ topic, position, length: bytes.length, base64 });
  return encodeAccepted({ id, event: platformHead(id, 'RECORD_UNDECODABLE'), error }, payload);
}

function platformHead(id: string, eventType: string): EventHead {
  return { eventId: id, eventType, source: PLATFORM_SOURCE, occurredAt: timeOfId(id), priority: 'high' };
}
