import { PLATFORM_SOURCE } from '#events';
import { recordOf, type Chunk, type Snapshot } from '#flows';
import { RawJson, type JsonText } from '#json';
import { reaches, reachesOrigin, type Principal } from '../http/api-keys.js';

/** One message to a client. */
export interface Frame {
  type: 'ready' | 'chunk' | 'token' | 'result' | 'record' | 'gap' | 'ping' | 'ack' | 'error' | 'closed';
  cursor?: string;
  [field: string]: unknown;
}

/** A browser's token, as opposed to an API key. */
export const isEndUser = ({ correlationId }: Principal): boolean => correlationId !== undefined;

/** Undefined if the reader may not see it. */
export function chunkFrame(reader: Principal, { toolId, origin, ...chunk }: Chunk, value: JsonText): Frame | undefined {
  if (!reachesOrigin(reader, origin)) return undefined;
  if (isEndUser(reader) && !reader.agents?.includes(chunk.agent)) return undefined;
  if (toolId === undefined) return { type: 'chunk', ...chunk, data: new RawJson(value) };
  return { type: 'token', ...chunk, toolId: isEndUser(reader) ? undefined : toolId, text: new RawJson(value) };
}

/**
 * An end user sees how an event ended and the outputs of the token's agents: no payload, route, timeline, cost or
 * error. Events that agents or the platform caused are left out unless one of those agents ran for them.
 */
export function resultFrame(reader: Principal, snapshot: Snapshot): Frame | undefined {
  const { flow } = snapshot;
  if (!reaches(reader, flow)) return undefined;
  const { eventId, correlationId, source } = flow.event;
  const result = {
    type: 'result',
    eventId,
    correlationId,
    status: flow.status,
    duplicateOf: flow.duplicateOf,
  } as const;
  if (!isEndUser(reader)) return { ...result, record: recordOf(snapshot) };
  const isSentIn = !flow.lineage && source !== PLATFORM_SOURCE;
  const shown = flow.runs.filter((run) => reader.agents?.includes(run.agent));
  if (!isSentIn && shown.length === 0) return undefined;
  const outputs = shown.flatMap(({ agent, output }) => (output === undefined ? [] : [[agent, new RawJson(output)]]));
  // The original of a duplicate may belong to somebody else's conversation.
  return { ...result, duplicateOf: undefined, outputs: Object.fromEntries(outputs) as object };
}
