import { randomUUID } from 'node:crypto';
import { permanent } from '#events';
import { jobOf, MAX_TASKS_PER_LEASE_REQUEST, Runtime, type ToExecutor, type WireTask } from '#runtime';
import { deferred, log, SetupError, sleep, within } from '#support';
import type { AgentExecutor } from '../types.js';
import { Gateway, isTemporary } from './gateway.js';
import { LeasedRun } from './leased-run.js';

const DEFAULT_CONCURRENCY = 250;
const RETRY_MS = 500;
const REFUSED_RETRY_MS = 5000;
const LAST_REQUEST_MS = 2000;
const STOPPED = permanent('ABORTED', 'The client was stopped, and the run is given back.');

/** Leases one executor's tasks from a gateway, as many at once as it has free slots. */
export class Worker {
  private readonly gateway: Gateway;
  private readonly runtime: Runtime;
  private readonly runs = new Map<number, LeasedRun>();
  private lastSlot = 0;
  private freed = deferred();
  private readonly stopping = new AbortController();
  private leasing: Promise<void> | undefined;

  constructor(
    private readonly url: string,
    apiKey: string,
    private readonly executor: AgentExecutor,
  ) {
    this.gateway = new Gateway(url, apiKey, executor.name);
    this.runtime = new Runtime(new Map([[executor.name, executor]]), (messages) => {
      for (const message of messages) this.runs.get(message.slot)?.take(message);
    });
  }

  /** Throws a SetupError unless the gateway accepts this key for this agent. */
  async check(): Promise<void> {
    const { name, tools, profile, bid } = this.executor;
    if (bid)
      throw new SetupError(
        `"${name}" has a bid hook, which cannot run through a url: the gateway bids for a remote agent.`,
      );
    if (profile)
      log.warn(
        { agent: name },
        'A remote agent\'s profile is the one under "agents" in reach.config, not its executor\'s',
      );
    const { status, body } = await this.gateway.lease({ max: 0, tools });
    if (status !== 200) throw new SetupError(`Cannot run "${name}" through ${this.url}: ${body.detail}`);
  }

  start(): void {
    this.leasing = this.keepLeasing();
  }

  /** Runs that are still going after `drainMs` are given back. */
  async stop(drainMs: number): Promise<void> {
    this.stopping.abort();
    this.freed.resolve();
    await this.leasing;
    const drained = async (): Promise<void> => {
      while (this.runs.size > 0) await (this.freed = deferred()).promise;
    };
    await within(drainMs, drained());
    await Promise.all([...this.runs.values()].map((run) => run.release(STOPPED)));
    await this.gateway.close();
  }

  private async keepLeasing(): Promise<void> {
    const { name, tools, concurrency = DEFAULT_CONCURRENCY } = this.executor;
    const { signal } = this.stopping;
    // A request that failed is repeated under the same id, which gets the tasks of an answer that was lost.
    let requestId = randomUUID();
    for (let failures = 0; !signal.aborted;) {
      const max = Math.min(concurrency - this.runs.size, MAX_TASKS_PER_LEASE_REQUEST);
      if (max <= 0) {
        await (this.freed = deferred()).promise;
        continue;
      }
      const answered = await this.gateway.lease({ max, requestId, tools }, signal);
      if (answered.status === 200) {
        [requestId, failures] = [randomUUID(), 0];
        for (const task of answered.body.tasks as WireTask[]) this.run(task);
      } else if (!signal.aborted) {
        if (failures++ % 20 === 0)
          log.warn({ agent: name, cause: answered.body.detail }, 'Cannot lease tasks; trying again');
        await sleep((isTemporary(answered) ? RETRY_MS : REFUSED_RETRY_MS) * (0.5 + Math.random()), signal);
      }
    }
    // The request that was cut short may already have been given tasks.
    const { body } = await this.gateway.lease({ max: 0, requestId }, AbortSignal.timeout(LAST_REQUEST_MS));
    for (const task of (body.tasks ?? []) as WireTask[]) this.run(task);
  }

  private run(task: WireTask): void {
    const slot = ++this.lastSlot;
    const job = jobOf(task, this.executor.name);
    const about = { eventId: job.event.eventId, correlationId: job.event.correlationId, agent: job.agent };
    const tell = (message: ToExecutor): void => this.runtime.receive([message]);
    const onOver = (): void => {
      this.runs.delete(slot);
      this.freed.resolve();
    };
    this.runs.set(slot, new LeasedRun(this.gateway, slot, task, about, tell, onOver));
    tell({ type: 'start', slot, job });
  }
}
