import type { TimeLimit } from '#budgets';
import type { ConsultAsk } from '#commons';
import type { ReachError, Usage } from '#events';
import { cut, type Subject } from '#flows';
import type { JsonText } from '#json';

/** Something that an execution learned, saved so that later executions learn the same. */
export interface Memo {
  key: string;
  /** After a replay, a `failure` is tried afresh, a `read` too unless a write rests on it, and a `step` never. */
  kind: 'read' | 'failure' | 'step';
  value: string;
}

/** Its body is the arguments. */
export interface ToolRequest {
  op: 'call';
  toolId: string;
  /** Identifies the call within its event. */
  key: string;
  /** The same for the same tool and arguments. */
  fingerprint: string;
  execution: string;
  /** See Intent. */
  issued?: string[];
  /** The host takes the tool for a read, and has left out what a write must bring. */
  asRead?: true;
  /** No call of its event's family came before it, so none can have failed. */
  first?: true;
  time: TimeLimit;
  subject: Subject;
  detach?: boolean;
  /** An MCP client's call. It belongs to no run, so an earlier failure is neither replayed nor held against it. */
  fromOutside?: true;
  /** Sent once the proxy has said that the tool's templates read it. */
  event?: JsonText;
}

export type Request = { memos?: Memo[] } & (
  | ToolRequest
  | { op: 'save' }
  /** The body is a query of the directory, or a rating. */
  | { op: 'directory' | 'rate' }
  | { op: 'recall'; afterKey: string }
  /** To set, the body is the value; to delete, it is empty. */
  | { op: 'session'; session: string; name: string; change: boolean }
  /** The body is the question. `ancestors` are those of the run's own event. */
  | { op: 'consult'; about: ConsultAsk['about']; ancestors?: string[] }
  /** The body is an entry for shared memory. */
  | { op: 'record'; key: string; eventId: string; ancestors?: string[] }
  | { op: 'describe'; entryIds?: string[] }
);

/** `ping` asks after a request that has had no reply, and `abort` withdraws it. */
export type Envelope = { id: number; host: string; again?: true } & (Request | { op: 'ping' } | { op: 'abort' });

/** On success its body is the data. */
export interface ToolReply {
  kind: 'result';
  error?: ReachError;
  costMs: number;
  /** Unset where the tool was not found. */
  effect?: 'read' | 'write';
  model?: true;
  usage?: Usage;
  /** The memos that came with it are stored. */
  saved?: true;
  /** The journal answered; nothing was sent. */
  recorded?: true;
  /** The data names a confirmation; the platform makes the call once it is approved. */
  detached?: true;
  /** Set with CIRCUIT_OPEN: the gate behind which work that depends on the tool can wait. */
  gate?: string;
}

export interface Recalled extends Omit<Memo, 'kind'> {
  /** An `unknown` write may have happened, and nothing makes sending it again safe. Its value is the tool's id. */
  kind: Memo['kind'] | 'write' | 'unknown';
}

export type Reply =
  | ToolReply
  | { kind: 'done'; error?: ReachError }
  | { kind: 'recalled'; entries: Recalled[]; /** Set where more follow. */ afterKey?: string }
  | { kind: 'needs-event' }
  | { kind: 'not-a-read' }
  /** The tool is far over its limits: ask again after `ms`. */
  | { kind: 'later'; ms: number }
  | { kind: 'paused'; gate: string }
  | { kind: 'unconfirmed'; confirmationId: string }
  | { kind: 'duplicate'; of: string }
  | { kind: 'fenced' };

export type ReplyEnvelope = { id: number } & (Reply | { kind: 'working' } | { kind: 'unheard-of' });

export interface Answered {
  reply: Reply;
  body?: JsonText;
}

export interface Call {
  envelope: Envelope;
  grant: string;
  body: JsonText;
}

export function encodeCall({ envelope, grant, body }: Call): string {
  return `${JSON.stringify(envelope)}\t${grant}\t${body}`;
}

export function decodeCall(message: string): Call {
  const [head, rest] = cut(message);
  const [grant, body] = cut(rest);
  const envelope = JSON.parse(head) as Envelope;
  if (typeof envelope.host !== 'string') throw new TypeError('The message holds no call.');
  return { envelope, grant, body };
}

/** The ToolResult that an executor sees. */
export function toolResultText(
  { error, costMs }: Pick<ToolReply, 'error' | 'costMs'>,
  data: JsonText | undefined,
): JsonText {
  const outcome = error ? `false,"error":${JSON.stringify(error)}` : `true,"data":${data || 'null'}`;
  return `{"success":${outcome},"costTimeMs":${Math.round(costMs)}}`;
}

export function spanStatusOf({ error, detached, recorded }: ToolReply): string {
  return error ? 'failed' : detached ? 'detached' : recorded ? 'recorded' : 'succeeded';
}

export interface ToolDescription {
  toolId: string;
  type: string;
  description?: string;
  effect: 'read' | 'write';
  inputSchema: Record<string, unknown>;
  timeoutMs: number;
  agents?: string[];
  confirm: boolean;
  /** Why it cannot be used: an unset variable, or a server whose tools could not be listed. */
  error?: ReachError;
}

/** A tool as agents and the API see it. */
export interface CatalogueEntry extends ToolDescription {
  /** The id of its entry in the config, which is what is paused, probed and limited. */
  entryId: string;
  /** Over the last successful calls that one replica made, a thousand at most. */
  observed?: { calls: number; p99Ms: number; suggestedTimeoutMs: number };
}
