import type { ReachError } from '#events';
import { RawJson, stringifyJson, type JsonObject } from '#json';
import type { Answer, Ask, Job } from './protocol.js';

// Over HTTP, values travel as JSON values rather than as JSON text. Both ends read them with `parseVerbatim`.

const VALUE_FIELDS = ['args', 'value', 'event', 'payload', 'budget', 'match', 'chunk', 'input', 'need'];

export const MAX_TASKS_PER_LEASE_REQUEST = 1000;
export const MAX_BATCH_ITEMS = 1000;
/** Of one ask or report. It is above every limit on the values in it, whose own refusals say more. */
export const MAX_COMMAND_BYTES = 3 * 2 ** 20;

export interface WireTask {
  lease: string;
  leaseMs: number;
  event: JsonObject;
  attempt: number;
  previous: JsonObject;
  maxIterations: number;
  need?: Job['need'];
}

export interface WireAnswer extends Omit<Answer, 'value'> {
  value?: unknown;
  /** In the answer to `idle`: the pending ask that `value` belongs to. */
  answered?: number;
}

/** The problem document of a 410. */
export interface LeaseEnded {
  reason: ReachError;
}

function withValues(fields: object, convert: (value: never) => unknown): JsonObject {
  const converted: JsonObject = { ...fields };
  for (const name of VALUE_FIELDS)
    if (converted[name] !== undefined) converted[name] = convert(converted[name] as never);
  return converted;
}

export function toWire(message: Ask | Answer): JsonObject {
  return withValues(message, (text: string) => new RawJson(text));
}

/** Writing each value afresh leaves no tab, line break or lone surrogate of the sender's in it. */
export function fromWire<Message extends Ask | Answer>(fields: object): Message {
  return withValues(fields, (value: unknown) => stringifyJson(value)) as Message;
}

export function taskOf(job: Job, lease: string, leaseMs: number): WireTask {
  const { event, payload, attempt, maxIterations, need } = job;
  const previous = job.previous.map(([agent, output]) => [agent, output && new RawJson(output)]);
  return {
    lease,
    leaseMs,
    event: { ...event, payload: new RawJson(payload) },
    attempt,
    previous: Object.fromEntries(previous) as JsonObject,
    maxIterations,
    need,
  };
}

export function jobOf(
  { event: { payload, ...event }, attempt, previous, maxIterations, need }: WireTask,
  agent: string,
): Job {
  return {
    agent,
    event: event as unknown as Job['event'],
    payload: stringifyJson(payload),
    attempt,
    previous: Object.entries(previous).map(([name, output]) => [name, stringifyJson(output)]),
    maxIterations,
    need,
  };
}
