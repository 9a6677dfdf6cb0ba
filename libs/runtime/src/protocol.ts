import type { CommonsAsk } from '#commons';
import type { EventHead, ReachError } from '#events';
import type { JsonText } from '#json';
import type { Need } from '#team';

// What passes between an executor and its host. The host keeps every rule, so that this side can stay thin enough
// to write again in any language. Values travel as JSON text.

export interface Job {
  agent: string;
  event: EventHead;
  payload: JsonText;
  attempt: number;
  previous: [agent: string, output: JsonText | undefined][];
  maxIterations: number;
  /** Set for a task that is, or was, on offer. */
  need?: Need;
  /** It is for the `bid` hook, whose answer is the output. */
  isBid?: true;
}

/** `scope` is the key of the step within which it is asked. */
export type Ask = { scope?: string } & (
  | { op: 'call'; toolId: string; args: JsonText; key?: string; detach?: boolean }
  | { op: 'definitions'; format: string; toolIds?: readonly string[] }
  /** Answered with the stored value, or with `run`: the key under which to report. */
  | { op: 'step'; name: string }
  | { op: 'step-done'; key: string; value?: JsonText }
  | { op: 'step-failed'; key: string; message: string }
  | { op: 'emit'; event: JsonText }
  | { op: 'spawn'; agent: string; payload: JsonText; budget?: JsonText }
  | { op: 'delegate'; need: JsonText; payload: JsonText; budget?: JsonText }
  | { op: 'directory' | 'rate'; value: JsonText }
  | { op: 'wait'; match: JsonText; timeoutMs?: number }
  | { op: 'sleep'; ms: number }
  | { op: 'iterate' }
  | CommonsAsk
  | { op: 'session-get'; name: string }
  | { op: 'session-set'; name: string; value?: JsonText }
  | { op: 'stream'; chunk: JsonText }
  | { op: 'log'; level: 'debug' | 'info' | 'warn' | 'error'; message: string; fields?: JsonText }
);

export interface Answer {
  value?: JsonText;
  run?: string;
  /** The executor should throw it. */
  error?: ReachError;
  /** The answer must be waited for. Once the executor has nothing else to do, it says `idle`. */
  pending?: true;
}

export type Ending =
  | {
      kind: 'returned';
      success: boolean;
      output?: JsonText;
      error?: string | ReachError;
      retryable?: boolean;
      changes?: unknown;
    }
  | { kind: 'failed'; error: ReachError };

export type ToExecutor =
  | { type: 'start'; slot: number; job: Job }
  | { type: 'answer'; slot: number; ask: number; answer: Answer }
  | { type: 'abort'; slot: number; reason: ReachError };

export type ToHost =
  | { type: 'ask'; slot: number; ask: number; what: Ask }
  /** The host either answers one pending ask or suspends the run. `heard` counts the answers so far. */
  | { type: 'idle'; slot: number; heard: number }
  | { type: 'end'; slot: number; ending: Ending };
