import { counted, duration } from '#views';
import type { EventRecord, WaitingOn } from '#events';

export interface Diagnosis {
  /** What state the event is in, and why. */
  sentence: string;
  /** What a person can do about it. */
  advice?: string;
}

const WAITS: Record<WaitingOn['reason'], (target: string) => string> = {
  bids: (target) => `an agent that can do ${target} to take it`,
  claim: (target) => `its claim on ${target} to be granted`,
  delay: () => 'its delivery time',
  retry: () => 'its next attempt',
  order: () => 'earlier events that share its key to end',
  agent: (target) => `the agent ${target}, which is paused, has no host or is at its limit`,
  route: (target) => `the route ${target} to be resumed`,
  tool: (target) => `the tool ${target}, which is paused, failing or at its limit`,
  sleep: () => 'a sleep that its agent asked for to end',
  event: (target) => `another event ${target}`,
  spawn: (target) => `the sub-agent ${target}`,
  confirmation: (target) => `a person to confirm the call ${target && `to ${target}`}`,
};

const stopped = (text: string): string => text.trim().replace(/(?<![.!?。])$/, '.');
const told = ({ code, message, toolId }: NonNullable<EventRecord['error']>): string =>
  stopped(`${code}${toolId ? ` from ${toolId}` : ''}: ${message}`);

/** How long it took, or has taken so far. */
export function elapsedMs({ acceptedAt, timeline }: EventRecord, nowMs: number): number {
  return Math.max(acceptedAt, ...timeline.map(({ endedAt }) => endedAt ?? nowMs)) - acceptedAt;
}

export function diagnose(record: EventRecord, nowMs: number): Diagnosis {
  const { status, error, runs } = record;
  const why = error ? `with ${told(error)}` : 'with no error recorded.';
  const run = runs.findLast((one) => one.status === status);
  const failed = run?.agent ? `${run.agent} failed after ${counted(run.attempts, 'attempt')}` : 'it failed';
  switch (status) {
    case 'succeeded': {
      const retries = runs.reduce((count, one) => count + Math.max(0, one.attempts - Number(!one.error)), 0);
      const by = runs.filter((one) => one.status === 'succeeded').map(({ agent }) => agent);
      const who = by.length > 0 ? `handled by ${by.join(' and ')}` : 'with no agent to run';
      const after = retries > 0 ? `, after ${counted(retries, 'failed attempt')}` : '';
      return { sentence: `Succeeded in ${duration(elapsedMs(record, nowMs))}, ${who}${after}.` };
    }
    case 'dead':
      return {
        sentence: `Dead: ${failed}, ${why}`,
        advice: 'Mend the cause, then replay it. Recorded writes are not repeated.',
      };
    case 'manual':
      return {
        sentence: `Needs a person: ${failed}, ${why}`,
        advice: 'If a write is in doubt, look in the downstream and resolve it. Otherwise mend the cause and replay.',
      };
    case 'duplicate':
      return { sentence: 'Blocked as a duplicate: an earlier event has the same identity.' };
    case 'unrouted':
      return {
        sentence: `Unrouted: no route matched this ${record.eventType} from ${record.source}.`,
        advice: 'Add a route, then replay it.',
      };
    case 'dropped':
      return { sentence: error ? `Dropped, ${why}` : 'Dropped: it was given up and will not run.' };
    case 'cancelled':
      return { sentence: 'Cancelled: it, or an event that it follows from, was stopped on request.' };
    default:
      return status === 'waiting' && record.waitingOn
        ? waiting(record, record.waitingOn, nowMs)
        : underWay(record, nowMs);
  }
}

function waiting(
  { timeline }: EventRecord,
  { reason, target = '', since, until }: WaitingOn,
  nowMs: number,
): Diagnosis {
  const failure =
    reason === 'retry' ? timeline.findLast(({ kind, error }) => kind === 'run' && error)?.error : undefined;
  const what = WAITS[reason](target).trim();
  return {
    sentence: `Waiting ${duration(nowMs - since)} so far for ${what}${failure ? `, after ${told(failure)}` : '.'}`,
    advice:
      until !== undefined && until > nowMs ? `The wait ends in ${duration(until - nowMs)} at the latest.` : undefined,
  };
}

function underWay({ timeline }: EventRecord, nowMs: number): Diagnosis {
  const open = timeline.filter(({ endedAt }) => endedAt === null);
  const span =
    open.findLast(({ kind }) => kind === 'tool' || kind === 'step') ??
    open.find(({ kind }) => kind === 'run') ??
    open[0];
  if (!span) return { sentence: 'Under way: it is between two stages.' };
  const time = duration(nowMs - span.startedAt);
  switch (span.kind) {
    case 'accept':
      return {
        sentence: `Accepted ${time} ago and stored, but not yet seen to run.`,
        advice: 'If this lasts, look at the routers and the backlog.',
      };
    case 'queue':
      return { sentence: `Queued for ${time}: no host of ${span.name} has reported on it yet.` };
    case 'run':
      return { sentence: `Running: ${span.name} has been on attempt ${span.attempt} for ${time}.` };
    default:
      return {
        sentence: `Running: ${span.agent ?? 'its agent'} has been in the ${span.kind} ${span.name} for ${time}.`,
      };
  }
}
