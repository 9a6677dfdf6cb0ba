import type { EventRecord } from '#events';
import type { Snapshot } from '#flows';
import { canonicalJson, parseVerbatim } from '#json';
import { reaches, type Principal } from '../http/principal.js';

const contentOf = ({ flow: { event }, payload }: Snapshot): string =>
  canonicalJson([event.source, event.eventType, event.correlationId, parseVerbatim(payload)]);

/**
 * What `?wait` shows a sender. Without the read scope that is never a timeline, which holds tools' arguments, and a
 * duplicate's original only if the sender has repeated its content: a guessed `bizKey` must not fetch another's answer.
 */
export function shownToSender(
  sender: Principal,
  own: Snapshot,
  original: Snapshot,
  recordOf: (snapshot: Snapshot) => EventRecord,
): EventRecord {
  const isResent = own === original || own.flow.duplicateOf === own.flow.event.eventId;
  const record = isResent ? recordOf(original) : { ...recordOf(own), runs: recordOf(original).runs };
  if (sender.scopes.includes('read') && reaches(sender, original.flow)) return record;
  if (own === original || contentOf(own) === contentOf(original)) return { ...record, timeline: [] };
  return { ...recordOf(own), duplicateOf: undefined, runs: [], timeline: [] };
}
