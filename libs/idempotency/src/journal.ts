import { digest, type JsonText } from '#json';

/**
 * - `sending`: the intent is stored and one proxy may be sending it, until `leaseEndsAt`.
 * - `failed`: certainly not applied.
 * - `unknown`: sent, with no telling whether it was applied.
 * - `cleared`: it was unknown, and a person or a precheck said to send it again.
 */
export type EffectState = 'sending' | 'done' | 'failed' | 'unknown' | 'cleared';

/** One write in the journal. */
export interface Effect {
  /** The event's id, or for a write with a `keyTemplate` a name that spans events. */
  scope: string;
  key: string;
  /** The event and run that last sent it. */
  eventId: string;
  runKey: string;
  toolId: string;
  execution: string;
  /** Names one sending, so that a proxy can tell its own intent from another's. */
  sender: string;
  state: EffectState;
  leaseEndsAt: number;
  result?: JsonText | null;
}

/** An event's right to write for a business key. */
export interface Ownership {
  key: string;
  id: string;
  eventId: string;
  windowFrom: number;
  windowMs: number;
}

export interface Intent extends Pick<
  Effect,
  'scope' | 'key' | 'eventId' | 'runKey' | 'toolId' | 'execution' | 'sender'
> {
  ownership: Ownership;
  /** The keys of the writes that this execution has issued to the tool. Unset for a keyed write. */
  issued?: string[];
  /** Sending it again is safe even if it was applied. */
  repeatable: boolean;
}

export interface JournalFacts {
  nowMs: number;
  /** The run has ended or belongs to another epoch or host. */
  fenced: boolean;
  owner: Ownership & { unfinished: boolean };
  recorded: Effect | undefined;
  /** Every write of the intent's event. */
  siblings: readonly Effect[];
}

export type Verdict =
  | { kind: 'send' }
  | { kind: 'recorded'; result: JsonText }
  | { kind: 'in-flight' }
  | { kind: 'unknown'; sinceMs: number; sender: string }
  | { kind: 'duplicate'; of: string }
  | { kind: 'diverged'; missing: number }
  | { kind: 'fenced' };

export function judgeIntent(intent: Intent, { nowMs, fenced, owner, recorded, siblings }: JournalFacts): Verdict {
  // The commit of this very intent was not acknowledged, and it is being tried again.
  if (recorded?.sender === intent.sender && recorded.state === 'sending') return { kind: 'send' };
  if (fenced) return { kind: 'fenced' };
  const hasWritten = siblings.some(({ state }) => state !== 'failed');
  if (!hasWritten && blocks(owner, intent.ownership)) return { kind: 'duplicate', of: owner.eventId };
  if (recorded?.state === 'done') return { kind: 'recorded', result: recorded.result ?? 'null' };
  if (recorded?.state === 'sending' && nowMs < recorded.leaseEndsAt) return { kind: 'in-flight' };
  if (recorded && mayHaveHappened(recorded)) {
    if (intent.repeatable) return { kind: 'send' };
    return { kind: 'unknown', sinceMs: nowMs - recorded.leaseEndsAt, sender: recorded.sender };
  }
  const missing = intent.issued ? siblings.filter((earlier) => isUnrepeated(earlier, intent)).length : 0;
  return missing > 0 ? { kind: 'diverged', missing } : { kind: 'send' };
}

/** Compares when the two were accepted, so that a backlog does not turn a duplicate into a new event. */
export function blocks(owner: JournalFacts['owner'], mine: Ownership): boolean {
  if (owner.id === mine.id) return false;
  return owner.unfinished || Math.abs(mine.windowFrom - owner.windowFrom) < owner.windowMs;
}

export function mayHaveHappened({ state }: Pick<Effect, 'state'>): boolean {
  return state !== 'failed' && state !== 'cleared';
}

/** Stands for the execution of a write that a person has said need not be repeated. */
export const WAIVED = '';

function isUnrepeated(earlier: Effect, intent: Intent): boolean {
  return (
    earlier.runKey === intent.runKey &&
    earlier.toolId === intent.toolId &&
    earlier.execution !== intent.execution &&
    earlier.execution !== WAIVED &&
    mayHaveHappened(earlier) &&
    !intent.issued!.includes(earlier.key)
  );
}

/** What the downstream sees. It is the same each time one write is sent. */
export function executionToken({ scope, key }: Pick<Effect, 'scope' | 'key'>): string {
  return digest('token', scope, key);
}
