import type { Delivery } from '#bus';
import type { ExecutorInfo, Settings } from '#config';
import { AgentQueue } from './agent-queue.js';
import type { JobOwner, Runner } from './runner.js';

export const DEFAULT_CONCURRENCY = 250;

export interface HostedAgent {
  info: ExecutorInfo;
  runner: Runner;
}

export interface Agent extends HostedAgent {
  queue: AgentQueue<Delivery>;
  /** The gates of the tools that it depends on. */
  toolGates: string[];
  isFillDue: boolean;
  /** With a runner that says what it wants: the executions that are on their way to it. */
  coming?: Set<JobOwner>;
}

export function agentOf({ info, runner }: HostedAgent, settings: Settings): Agent {
  const { concurrency = info.concurrency ?? DEFAULT_CONCURRENCY, reservedHigh } = settings.agents[info.name] ?? {};
  const queue = new AgentQueue<Delivery>(concurrency, reservedHigh);
  return {
    info,
    queue,
    toolGates: [],
    isFillDue: false,
    ...(runner.wanted === undefined ? { runner } : onDemand(runner)),
  };
}

function onDemand(runner: Runner): Pick<Agent, 'runner' | 'coming'> {
  const coming = new Set<JobOwner>();
  return {
    coming,
    runner: {
      get wanted() {
        return runner.wanted;
      },
      start(job, owner) {
        coming.delete(owner);
        return runner.start(job, owner);
      },
      close: () => runner.close(),
    },
  };
}

export function isWanted({ runner, coming }: Agent): boolean {
  return !coming || runner.wanted! > coming.size;
}
