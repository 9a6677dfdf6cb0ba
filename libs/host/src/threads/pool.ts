import { relative } from 'node:path';
import { ConfigError, type ExecutorInfo, type Project } from '#config';
import type { Job } from '#runtime';
import type { JobOwner, Runner, RunningJob } from '../runner.js';
import { Thread } from './thread.js';

/** Agents that share a thread move to a new one once another's job has blocked it this long. */
const EVACUATE_AFTER_MS = 500;

/** Agents that share a thread, which starts with their first job. */
interface Berth {
  agents: ExecutorInfo[];
  thread?: Thread;
}

/** Runs a project's executors off the main thread: a thread per agent, up to `executorThreads`, then shared. */
export class ThreadPool implements Runner {
  private readonly berths = new Map<string, Berth>();
  private readonly threads = new Set<Thread>();

  private constructor(
    readonly executors: readonly ExecutorInfo[],
    private readonly env: NodeJS.ProcessEnv,
    size: number,
    /** The thread that loaded every file, and so can serve whichever agent is first to need one. */
    private spare: Thread | undefined,
  ) {
    const berths = executors.slice(0, size).map((): Berth => ({ agents: [] }));
    executors.forEach((executor, index) => {
      berths[index % size]!.agents.push(executor);
      this.berths.set(executor.name, berths[index % size]!);
    });
    if (spare) this.threads.add(spare);
  }

  /** `env` is all that executors see of the environment. Throws a ConfigError that names each file which does not load. */
  static async load({ dir, executorFiles, settings }: Project, env: NodeJS.ProcessEnv): Promise<ThreadPool> {
    const thread = executorFiles.length > 0 ? new Thread(executorFiles, env) : undefined;
    const { executors = [], problems = [] } = (await thread?.loaded) ?? {};
    if (problems.length === 0) return new ThreadPool(executors, env, settings.executorThreads, thread);
    await thread?.close();
    throw new ConfigError(problems.map(({ file, message }) => ({ message: `${relative(dir, file)}: ${message}` })));
  }

  start(job: Job, owner: JobOwner): RunningJob {
    const berth = this.berths.get(job.agent)!;
    if (!berth.thread || berth.thread.gone) {
      berth.thread =
        this.spare && !this.spare.gone
          ? this.spare
          : new Thread([...new Set(berth.agents.map(({ file }) => file))], this.env);
      this.spare = undefined;
      this.threads.add(berth.thread);
    }
    return berth.thread.channel.start(job, owner);
  }

  watch(elapsedMs: number): boolean {
    let blocked = false;
    for (const thread of this.threads) {
      if (!thread.gone) thread.watch(elapsedMs);
      if (thread.gone) this.threads.delete(thread);
      else if (thread.blockedMs > EVACUATE_AFTER_MS) this.evacuate(thread);
      blocked ||= thread.blockedMs > 0;
    }
    return blocked;
  }

  hide(names: string[]): void {
    for (const name of names) delete this.env[name];
    for (const thread of this.threads) thread.hide(names);
  }

  async close(): Promise<void> {
    await Promise.all([...this.threads].map((thread) => thread.close()));
  }

  /** The agent at fault keeps the blocked thread to itself from now on. */
  private evacuate(thread: Thread): void {
    const { culprit } = thread;
    const berth = culprit === undefined ? undefined : this.berths.get(culprit);
    if (berth?.thread !== thread || berth.agents.length === 1) return;
    const others: Berth = { agents: berth.agents.filter(({ name }) => name !== culprit) };
    berth.agents = berth.agents.filter(({ name }) => name === culprit);
    for (const { name } of others.agents) this.berths.set(name, others);
  }
}
