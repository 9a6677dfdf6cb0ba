import { maxIterationsOf, type Budget } from '#budgets';
import type { Task } from '#flows';
import type { Job } from '#runtime';

/** What the executor is told of a task. */
export function jobFor({ flow, payload, run }: Task, budget: Budget): Job {
  const { agent, attempts, plan, order, offer } = flow.runs[run]!;
  const previous = flow.runs
    .filter((other) => other.state === 'succeeded' && other.plan === plan && other.order < order)
    .map((other): [string, string | undefined] => [other.agent, other.output]);
  const job: Job = {
    agent,
    event: flow.event,
    payload,
    attempt: attempts + 1,
    previous,
    maxIterations: maxIterationsOf(budget),
  };
  if (offer) job.need = offer.need;
  return job;
}
