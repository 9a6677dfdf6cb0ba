import { permanent, type ReachError } from '#events';
import { stringifyJson } from '#json';
import { executorsIn, Invocation, type Answer, type Ending, type Job, type ToHost } from '#runtime';
import type { AgentExecutor } from '../types.js';
import { optionalJson, optionalValue, testEvent } from './events.js';
import { FakeHost } from './fake-host.js';
import { Toolbox } from './toolbox.js';
import type { TestEvent, TestOptions, TestRun } from './types.js';

type Outcome = Pick<TestRun, 'status' | 'output' | 'error' | 'retryable' | 'resourceChanges'>;

function outcomeOf(ending: Ending): Outcome {
  if (ending.kind === 'failed') return { status: 'failed', error: ending.error, retryable: ending.error.retryable };
  const { success, output, error, retryable } = ending;
  const resourceChanges = ending.changes as Outcome['resourceChanges'];
  return { status: success ? 'succeeded' : 'failed', output: optionalValue(output), error, retryable, resourceChanges };
}

/** Connects the platform's own `ctx` to the fake host. */
function execute(executor: AgentExecutor, job: Job, host: FakeHost, signal?: AbortSignal): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const stop = (status: TestRun['status'], error: ReachError): void => {
      invocation.abort(error);
      resolve(status === 'failed' ? { status, error, retryable: false } : { status });
    };
    const serve = async ({ ask, what }: Extract<ToHost, { type: 'ask' }>): Promise<void> => {
      const exceeded = host.stopFor(ask, what);
      if (exceeded) return stop('failed', exceeded);
      const answer: Answer = await host.serve(ask, what);
      invocation.answer(ask, answer);
    };
    const invocation = new Invocation(0, job, (message) => {
      if (message.type === 'end') resolve(outcomeOf(message.ending));
      else if (message.type === 'ask') serve(message).catch(reject);
      else {
        const due = host.schedule.next();
        if (due) invocation.answer(due.ask, { value: due.value });
        else stop('waiting', permanent('SUSPENDED', 'The run waits for an event.'));
      }
    });
    const cancel = (): void => stop('cancelled', permanent('CANCELLED', 'The event was cancelled.'));
    if (signal?.aborted) return cancel();
    signal?.addEventListener('abort', cancel, { once: true });
    invocation.start(executor);
  });
}

/** Runs one attempt of an executor against fakes, with no servers and no real waiting. */
export async function runExecutor(
  given: AgentExecutor | (new () => AgentExecutor),
  sent: TestEvent,
  options: TestOptions = {},
): Promise<TestRun> {
  const [executor] = executorsIn(given) as [AgentExecutor];
  const { name: agent, supportedEventTypes } = executor;
  const event = testEvent(stringifyJson(sent), 'event-1', { source: 'test' });
  if (event.eventType !== 'SUB_AGENT_TASK' && supportedEventTypes?.includes(event.eventType) === false)
    throw new TypeError(`Agent "${agent}" does not support "${event.eventType}".`);
  const host = new FakeHost(agent, event, options, await Toolbox.open(agent, options.tools, options.dir));
  const job: Job = {
    agent,
    event: { ...event },
    payload: stringifyJson(event.payload),
    attempt: options.attempt ?? 1,
    previous: Object.entries(options.previous ?? {}).map(([name, output]) => [name, optionalJson(output)]),
    need: options.task,
    maxIterations: host.maxIterations,
  };
  const outcome = await execute(executor, job, host, options.signal);
  return { ...host.run, ...outcome, waitedMs: host.schedule.nowMs };
}
