import { looksLikeId, type Priority } from '#events';
import type { JsonText } from '#json';
import type { Presence } from '#team';
import type { Accepted } from './accepted.js';
import type { Flow } from './flow.js';
import type { Dispatch, Input } from './input.js';
import { eventTopic, handOverTopic, TOPICS, type Topic } from './topics.js';

// A message is JSON texts joined by tabs. A tier parses the parts it reads and passes the others on as they are.
// These shapes are stored; the bus's record format carries their version.

export interface Outgoing {
  topic: Topic;
  message: string;
  key?: string;
}

/** A flow and its event's payload. */
export interface Snapshot {
  flow: Flow;
  payload: JsonText;
}

/** The text before the first tab, and the text after it. */
export function cut(message: string): [string, string] {
  const tab = message.indexOf('\t');
  return tab < 0 ? [message, ''] : [message.slice(0, tab), message.slice(tab + 1)];
}

export function encodeAccepted(accepted: Accepted, payload: JsonText): Outgoing {
  const { event } = accepted;
  return { topic: eventTopic(event), message: `${JSON.stringify(accepted)}\t${payload}`, key: event.orderKey };
}

export function decodeAccepted(message: string): { accepted: Accepted; payload: JsonText } {
  const [head, payload] = cut(message);
  return { accepted: checked(JSON.parse(head) as Accepted, payload), payload };
}

export function encodeSnapshot({ flow, payload }: Snapshot): string {
  return `${JSON.stringify(flow)}\t${payload}`;
}

export function decodeSnapshot(text: string): Snapshot {
  const [head, payload] = cut(text);
  const flow = checked(JSON.parse(head) as Flow, payload);
  if (!Array.isArray(flow.runs) || !Array.isArray(flow.plans)) throw new TypeError('The message holds no flow.');
  return { flow, payload };
}

function checked<T extends Accepted>(accepted: T, payload: string): T {
  const { id, event } = accepted;
  const named = [event?.eventId, event?.eventType, event?.source].every((field) => typeof field === 'string');
  if (!looksLikeId(id) || !named || payload[0] !== '{') throw new TypeError('The message holds no event.');
  return accepted;
}

export interface Task extends Snapshot {
  run: number;
  /** For the outcome, where it should come back to the router that sent the task. */
  returnKey: string | undefined;
  grant: string;
  /** The snapshot as it came, to be sent back with the outcome. */
  snapshot: string;
}

export function encodeTask(run: number, grant: string, snapshot: string, returnKey = ''): string {
  return `${run}\t${returnKey}\t${grant}\t${snapshot}`;
}

export function decodeTask(message: string): Task {
  const [index, afterIndex] = cut(message);
  const [returnKey, rest] = cut(afterIndex);
  const [grant, snapshot] = cut(rest);
  const { flow, payload } = decodeSnapshot(snapshot);
  const run = Number(index);
  if (!flow.runs[run]) throw new TypeError('The task names no run.');
  return { run, returnKey: returnKey || undefined, grant, flow, payload, snapshot };
}

/** An input for a flow. It brings the flow along unless the ledger is known to have it. */
export interface Addressed {
  id: string;
  input: Input;
  snapshot?: string;
}

export function encodeInput({ id, input, snapshot = '' }: Addressed): string {
  return `${id}\t${JSON.stringify(input)}\t${snapshot}`;
}

export function decodeInput(message: string): Addressed {
  const [id, rest] = cut(message);
  const [head, snapshot] = cut(rest);
  const input = JSON.parse(head) as Input;
  if (!looksLikeId(id) || typeof input.kind !== 'string') throw new TypeError('The message holds no input.');
  return { id, input, snapshot: snapshot || undefined };
}

export function toLedger(addressed: Addressed, key = addressed.id): Outgoing {
  return { topic: TOPICS.parked, message: encodeInput(addressed), key };
}

export interface Beat {
  host: string;
  /** The agents that it takes tasks for. */
  agents: string[];
  /** Those of its agents that have a profile. */
  team?: Presence[];
}

/** A message for one address, on a partition that others read too. */
function encodeMail(address: string, head: object, body: string): string {
  return `${address}\t${JSON.stringify(head)}\t${body}`;
}

export function decodeMail<Head>(message: string): { address: string; head: Head; body: string } {
  const [address, rest] = cut(message);
  const [head, body] = cut(rest);
  return { address, head: JSON.parse(head) as Head, body };
}

/** A task for one host, which already has its lease. */
export interface HandOver extends Dispatch {
  id: string;
  ticket: number;
  priority: Priority;
}

export function toHandOver(agent: string, head: HandOver, task: string): Outgoing {
  return { topic: handOverTopic(agent), message: encodeMail(head.host, head, task), key: head.host };
}

/** What the router sends to one host or gateway. */
export type Notice = { kind: 'settled' } | ({ kind: 'start' | 'abort'; id: string } & Dispatch);

/** An address is a process's name, a dot and a number. */
export function toInbox(address: string, head: object, body = ''): Outgoing {
  return { topic: TOPICS.inbox, message: encodeMail(address, head, body), key: address.slice(0, address.indexOf('.')) };
}

export function toBids(router: string, reply: object): Outgoing {
  return { topic: TOPICS.bids, message: `${router}\t${JSON.stringify(reply)}`, key: router };
}

/** Signals only hurry things along: whatever one announces is also found by polling. */
export type Signal = { kind: 'cancelled'; id: string } | { kind: 'changed'; what: string };

export function toAll(signal: Signal): Outgoing {
  return { topic: TOPICS.signals, message: JSON.stringify(signal) };
}

export interface Chunk {
  eventId: string;
  origin?: string;
  correlationId?: string;
  agent: string;
  /** Set for a model's text. */
  toolId?: string;
}

export function toFeed(chunk: Chunk, value: JsonText): Outgoing {
  return {
    topic: TOPICS.feed,
    message: `${JSON.stringify(chunk)}\t${value}`,
    key: chunk.correlationId ?? chunk.eventId,
  };
}

export const BEATS_PER_LEASE = 5;

export function toBeats(beat: Beat): Outgoing {
  return { topic: TOPICS.beats, message: JSON.stringify(beat) };
}
