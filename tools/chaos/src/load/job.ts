/** `naive` and `guarded` apply whatever they are sent; `header` honours the execution token. `guarded` needs approval. */
export type ToolName = 'naive' | 'header' | 'guarded';

export const JOB_KINDS = [
  'plain',
  'write',
  'ordered',
  'staged',
  'emit',
  'steps',
  'long',
  'spawn',
  'confirm',
  'budget',
] as const;
export type JobKind = (typeof JOB_KINDS)[number];

/** One business event, however many copies of it are sent. It is also the payload of each. */
export interface Job {
  key: string;
  kind: JobKind;
  tool?: ToolName;
  /** Which of the job's writes a sub-agent is to make. */
  part?: string;
  stream?: string;
  seq?: number;
  /** Its first attempt throws. */
  flaky?: boolean;
  /** How long it sleeps or runs. */
  ms?: number;
  approve?: boolean;
}

/** What a tool is sent. `key` and `part` name one write. */
export interface WriteArgs {
  key: string;
  part: string;
  /** The receipt of the write that this one follows. */
  after?: number;
  /** Made in a step, so that it differs if the step runs again. */
  nonce?: string;
  approve?: boolean;
}

export const MAX_TOOL_CALLS = 3;

/** The writes that must be made. A budget job may be stopped before its first. */
export function partsOf({ kind, approve }: Job): string[] {
  if (kind === 'plain' || kind === 'budget' || (kind === 'confirm' && !approve)) return [];
  if (kind === 'staged' || kind === 'steps') return ['first', 'second'];
  return kind === 'spawn' ? ['left', 'right'] : ['only'];
}

export function eventOf(job: Job): object {
  const { kind, key, stream } = job;
  return { eventType: kind, source: 'chaos', bizKey: key, correlationId: key, orderKey: stream, payload: job };
}
