import type { ReachError } from '#events';
import type { Decision } from '#team';
import type { Flow } from '../flow.js';
import type { EndState, Offer, Run, Span } from '../run.js';
import type { Dispatch, Input } from '../input.js';

/** What the caller must do once the new state is safe. Effects may be carried out more than once. */
export type Effect =
  | { kind: 'dispatch' | 'hand-over'; run: number }
  | ({ kind: 'start' | 'abort' } & Dispatch)
  | { kind: 'notify'; address: string }
  | { kind: 'launch'; message: string }
  | { kind: 'tell'; id: string; input: Input }
  | { kind: 'raise'; eventType: string; payload: Record<string, unknown> }
  | { kind: 'cancelled' }
  // These two send nothing: they are stored with the flow, in its transaction.
  | { kind: 'decided'; run: number; offer: number; decision: Decision }
  | ({
      kind: 'award-ended';
      run: number;
      offer: number;
      agent: string;
      status: string;
      error?: ReachError;
    } & NonNullable<Offer['award']>);

/** One transition in the making. It changes `flow` in place, since each caller has just decoded its own copy. */
export interface Step {
  flow: Flow;
  nowMs: number;
  /** In [0, 1), for jitter. */
  random: number;
  maxRetryAfterMs: number;
  effects: Effect[];
}

const MAX_SPANS = 500;

/** A full timeline keeps its beginning and its end, and says how much is left out between. */
export function addSpan({ timeline }: Flow, span: Span): void {
  if (timeline.push(span) <= MAX_SPANS) return;
  const [cut, next] = timeline.splice(MAX_SPANS / 2, 2) as [Span, Span];
  const count = (cut.status === 'omitted' ? parseInt(cut.name) : 1) + 1;
  const name = `${count} spans left out`;
  timeline.splice(MAX_SPANS / 2, 0, { ...next, ...NOTE, name, status: 'omitted', startedAt: cut.startedAt });
}

const NOTE = { kind: 'note', agent: undefined, args: undefined, error: undefined, usage: undefined } as const;

export function addNote({ flow, nowMs }: Step, name: string, run?: Run): void {
  addSpan(flow, { kind: 'note', name, agent: run?.agent, startedAt: nowMs, endedAt: nowMs });
}

/** Closes whatever the run was waiting for, and books the time. */
export function leaveHold({ flow, nowMs }: Step, run: Run): void {
  const { hold } = run;
  if (!hold) return;
  run.hold = undefined;
  if (hold.reason !== 'delay') run.waitedMs = (run.waitedMs ?? 0) + nowMs - hold.since;
  const name = hold.target ? `${hold.reason} ${hold.target}` : hold.reason;
  addSpan(flow, { kind: 'wait', name, agent: run.agent || undefined, startedAt: hold.since, endedAt: nowMs });
}

/** Its claims end with it, unless it only `pauses`: it is suspended, or on its way back from that. */
export function enter(step: Step, run: Run, state: Run['state'], pauses = state === 'queued'): void {
  if (run.waits && !pauses) {
    run.waits = run.waits.filter(({ kind }) => kind !== 'claim');
    run.answers = run.answers?.filter(({ claim }) => !claim);
  }
  leaveHold(step, run);
  if (run.state === 'suspended') run.waitedMs = (run.waitedMs ?? 0) + step.nowMs - run.since;
  if (run.host !== undefined) run.host = run.spans = run.handedOver = undefined;
  run.state = state;
  run.since = step.nowMs;
}

/** Takes a run away from the host that is executing it, if one is. */
export function abortExecution({ flow, nowMs, effects }: Step, run: Run, status: string): void {
  if (run.host === undefined) return;
  effects.push({ kind: 'abort', run: flow.runs.indexOf(run), epoch: run.epoch, host: run.host });
  const { agent } = run;
  addSpan(flow, {
    kind: 'run',
    name: agent,
    agent,
    attempt: run.attempts + 1,
    startedAt: run.since,
    endedAt: nowMs,
    status,
  });
  for (const span of run.spans ?? []) addSpan(flow, span.endedAt === null ? { ...span, endedAt: nowMs, status } : span);
}

/** Puts how the winner's work ended on its record, once. */
export function endAward({ flow, effects }: Step, run: Run, status: string, error?: ReachError): void {
  const { offer, agent } = run;
  if (!offer?.award || offer.award.ended) return;
  offer.award.ended = true;
  effects.push({
    ...offer.award,
    kind: 'award-ended',
    run: flow.runs.indexOf(run),
    offer: offer.count,
    agent,
    status,
    error,
  });
}

export function endRun(step: Step, run: Run, state: EndState, error?: ReachError): void {
  endAward(step, run, state, error);
  enter(step, run, state);
  if (run.error || error) run.error = error;
  // A dead letter keeps what a replay needs in order to pick up where it stopped.
  if (state !== 'dead' && state !== 'manual' && (run.waits || run.answers)) run.waits = run.answers = undefined;
}
