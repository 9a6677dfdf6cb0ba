import type { Answer, OpenWait, Run, Span, Wait } from '../run.js';
import { addSpan, enter, type Step } from './step.js';

/** A wait that an earlier execution began keeps its times. Any one answer resumes the run. */
export function suspend(step: Step, run: Run, waits: Wait[]): void {
  const { flow, nowMs } = step;
  const answered = new Set(run.answers?.map(({ key }) => key));
  const open = waits.filter(({ key }) => !answered.has(key));
  const begun = new Map(run.waits?.map((wait) => [wait.key, wait]));
  for (const wait of open) {
    if (begun.has(wait.key)) continue;
    const until = 'ms' in wait && wait.ms !== undefined ? nowMs + wait.ms : undefined;
    begun.set(wait.key, { ...wait, since: nowMs, until, baseMs: flow.runMs });
  }
  run.waits = [...begun.values()];
  // An answer that came while it was executing was not in its task.
  enter(step, run, open.length < waits.length || open.length === 0 ? 'pending' : 'suspended', true);
}

/** A sub-agent does not know its wait's key, and is known by its id. */
export function answerWait(step: Step, run: Run, answer: Answer, runMs = 0): void {
  const wait = run.waits?.find((open) =>
    answer.key ? open.key === answer.key : open.kind === 'spawn' && open.id === answer.from,
  );
  if (!wait) {
    // A sub-agent that was replayed along with its parent can be done before the parent asks for it again.
    const [key] = Object.entries(run.respawn ?? {}).find(([, id]) => id === answer.from) ?? [];
    if (key !== undefined && !answer.failed && !run.answers?.some((given) => given.key === key))
      (run.answers ??= []).push({ ...answer, key });
    // A sub-agent that was replayed or discarded has a new answer for a parent that failed with it.
    const earlier = run.answers?.find(({ from, failed }) => failed && from !== undefined && from === answer.from);
    if (earlier && (run.state === 'dead' || run.state === 'manual'))
      Object.assign(earlier, { value: answer.value, failed: answer.failed });
    return;
  }
  if (runMs > 0) step.flow.runMs = Math.max(step.flow.runMs ?? 0, (wait.baseMs ?? 0) + runMs);
  (run.answers ??= []).push({ ...answer, key: wait.key });
  closeWait(step, run, wait);
}

export function expireWaits(step: Step, run: Run): void {
  const due = run.waits!.filter(({ until }) => until !== undefined && until <= step.nowMs);
  for (const wait of due.sort((a, b) => a.until! - b.until!)) {
    if (wait.kind === 'tool' || wait.kind === 'agent') closeWait(step, run, wait);
    else answerWait(step, run, { key: wait.key, value: 'null' });
  }
}

/** Starts the sub-agents of a run whose suspension is about to be stored, so that no answer can come too early. */
export function launchSpawns({ effects }: Step, run: Run): void {
  for (const wait of run.waits!) {
    if (wait.kind !== 'spawn' || wait.launch === undefined) continue;
    const earlier = run.respawn?.[wait.key];
    if (earlier) effects.push({ kind: 'tell', id: (wait.id = earlier), input: { kind: 'replay' } });
    else effects.push({ kind: 'launch', message: wait.launch });
    wait.launch = undefined;
  }
}

export function spanOfWait(run: Run, wait: OpenWait, endedAt: number | null): Span {
  const name = wait.target ? `${wait.kind} ${wait.target}` : wait.kind;
  const eventId = wait.kind === 'spawn' ? wait.id : undefined;
  return { kind: 'wait', name, agent: run.agent, startedAt: wait.since, endedAt, eventId };
}

function closeWait(step: Step, run: Run, wait: OpenWait): void {
  run.waits = run.waits!.filter((other) => other !== wait);
  addSpan(step.flow, spanOfWait(run, wait, step.nowMs));
  if (run.state === 'suspended') enter(step, run, 'pending', true);
}
