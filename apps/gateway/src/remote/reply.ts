import { permanent, type ReachError } from '#events';
import type { JsonText } from '#json';
import type { LeaseEnded } from '#runtime';
import { Problem, problemOf } from '../http/problem.js';

/** An HTTP answer, which may have been made on another gateway. */
export interface Reply {
  status: number;
  body: JsonText;
}

/** No request is held for longer, which load balancers allow by default. */
export const HOLD_MS = 25_000;

export const DONE: Reply = { status: 200, body: '{}' };
/** Not answered yet: send the same request again. */
export const AGAIN: Reply = { status: 202, body: '{}' };

export function refusal(error: unknown): Reply {
  const problem = problemOf(error);
  return { status: problem.status, body: JSON.stringify(problem) };
}

export function leaseEnded(reason: ReachError): Reply {
  return refusal(new Problem(410, 'LEASE_ENDED', reason.message, { reason } satisfies LeaseEnded));
}

export const LOST = leaseEnded(
  permanent('LEASE_LOST', 'The lease has lapsed or its gateway is gone, so the run was given back.'),
);
