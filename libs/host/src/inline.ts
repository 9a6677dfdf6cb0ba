import { Runtime } from '#runtime';
import type { AgentExecutor } from '#sdk';
import { Channel } from './channel.js';
import type { Runner } from './runner.js';

/** Runs executors that are objects of the calling program, which cannot move to a thread. One that spins cannot be killed. */
export function inlineRunner(executors: readonly AgentExecutor[]): Runner {
  const channel = new Channel();
  const runtime = new Runtime(new Map(executors.map((executor) => [executor.name, executor])), (messages) =>
    channel.receive(messages),
  );
  channel.connect((messages) => runtime.receive(messages));
  return {
    start: (job, owner) => channel.start({ ...job, event: { ...job.event } }, owner),
    close: () => Promise.resolve(),
  };
}
