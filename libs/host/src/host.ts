import { LRUCache } from 'lru-cache';
import type { Delivery } from '#bus';
import { declaredTool } from '#config';
import { PRIORITIES, type Priority } from '#events';
import { decodeTask, gateOf, taskTopics, type Notice, type Topic } from '#flows';
import { GateWatch, ProxyClient, type Platform } from '#platform';
import { Roster } from '#roster';
import { poll, type Loop } from '#support';
import { agentOf, isWanted, type Agent, type HostedAgent } from './agent.js';
import { Bidder } from './bidder.js';
import { Execution, nameOfDispatch } from './execution.js';
import { HandOvers } from './hand-overs.js';
import { heartbeatOf } from './heartbeat.js';
import type { Runner } from './runner.js';

const SWEEP_MS = 50;

/** Takes agents' tasks and runs each within its limits. It has no credentials and no ledger: only the bus and hot state. */
export class Host {
  readonly proxy: ProxyClient;
  readonly gates: GateWatch;
  readonly agents = new Map<string, Agent>();
  /** What this host has learned of tools from the proxy's replies. */
  readonly tools = { reads: new Set<string>(), needEvent: new Set<string>() };
  readonly cancelled = new LRUCache<string, true>({ max: 10_000 });
  readonly handOvers = new HandOvers(this);
  private readonly byTopic = new Map<string, [Agent, Priority]>();
  private readonly executions = new Roster<string, Execution>();
  /** Outcomes on their way, and the tasks that are acknowledged once they arrive. Nothing else of a run is kept so long. */
  private readonly reports = new Map<Promise<unknown>, Delivery[]>();
  private readonly bidder: Bidder;
  private readonly runners: Runner[];
  private readonly watchedTools = new Set<string>();
  private sweeper: NodeJS.Timeout | undefined;
  private sweptAt = 0;
  private draining = false;
  private present = true;
  private readonly beats: Loop;

  constructor(
    readonly platform: Platform,
    hosted: readonly HostedAgent[],
  ) {
    for (const { info, runner } of hosted) {
      const agent = agentOf({ info, runner }, platform.settings);
      this.dependOn(agent, info.tools ?? []);
      this.agents.set(info.name, agent);
      for (const priority of PRIORITIES) this.byTopic.set(taskTopics(info.name)[priority].name, [agent, priority]);
    }
    this.runners = [...new Set(hosted.map(({ runner }) => runner))];
    this.gates = new GateWatch(platform.hot, () => [...this.watchedTools]);
    this.proxy = new ProxyClient(platform, (notice) => this.notice(notice));
    this.bidder = new Bidder(this);
    platform.inbox.onSignal((signal) => signal.kind === 'cancelled' && this.cancel(signal.id));
    this.beats = heartbeatOf(this, this.bidder, () => this.executions.values());
    this.beats.start();
  }

  get address(): string {
    return this.proxy.address;
  }

  get takesWork(): boolean {
    return this.present && !this.draining;
  }

  get topics(): Topic[] {
    return [...this.agents.keys()].flatMap((agent) => Object.values(taskTopics(agent)));
  }

  /** Enough for every slot to be filled, with the next tasks at hand. */
  get maxPending(): number {
    return Math.max(2000, ...[...this.agents.values()].map(({ queue }) => 2 * queue.concurrency));
  }

  /** From now on, the agent's work is held while one of these tools is down. */
  dependOn(agent: Agent, toolIds: readonly string[]): void {
    const entryIds = toolIds.map((toolId) => declaredTool(this.platform.project.tools, toolId)?.entryId ?? toolId);
    for (const entryId of entryIds) this.watchedTools.add(entryId);
    agent.toolGates = entryIds.map((entryId) => gateOf('tool', entryId));
  }

  /** Routers hold the work of an agent that no host is present for. */
  setPresent(present: boolean): void {
    this.present = present;
    this.beats.wake();
  }

  isRunning(name: string): boolean {
    return this.executions.has(name);
  }

  /** Takes one topic's batch. */
  take(deliveries: readonly Delivery[]): void {
    const [agent, priority] = this.byTopic.get(deliveries[0]!.topic)!;
    for (const delivery of deliveries) agent.queue.add(priority, delivery);
    this.fill(agent);
  }

  /** Starts tasks while the agent has slots. */
  fill(agent: Agent): void {
    for (let next; !this.draining && isWanted(agent) && (next = agent.queue.next());) {
      if (!this.start(agent, ...next)) agent.queue.free(next[1]);
    }
  }

  /** Call it when a job starts, so that one which blocks its thread is noticed. */
  watch(): void {
    if (this.sweeper) return;
    this.sweptAt = performance.now();
    this.sweeper = setInterval(() => this.sweep(), SWEEP_MS);
  }

  /** Called once by each execution. Its slot is free at once; the host outlives `reported`. */
  finished(execution: Execution, reported: Promise<unknown>): void {
    const { agent, task } = execution;
    this.executions.delete(execution.name);
    agent.coming?.delete(execution);
    (this.reports.get(reported) ?? this.awaitReport(reported)).push(...execution.tenure.deliveries);
    agent.queue.free(task.flow.event.priority);
    // Later, so that a run of tasks which end without starting does not recurse.
    if (agent.isFillDue) return;
    agent.isFillDue = true;
    queueMicrotask(() => {
      agent.isFillDue = false;
      this.fill(agent);
    });
  }

  /**
   * Starts nothing more. Once every run has ended or has a lease, `leave` gives up the partitions, so that other hosts
   * get the rest of the queue and no second copy of a long run. Runs still going when `hurry` aborts are handed back.
   */
  async drain(hurry: AbortSignal, leave: () => Promise<void>): Promise<void> {
    const until = (limitMs: number, done: () => boolean, signal?: AbortSignal): Promise<unknown> =>
      poll(limitMs, () => done() || undefined, signal);
    const { drainMs } = this.platform.settings;
    this.draining = true;
    this.beats.wake();
    await until(
      drainMs,
      () => this.reports.size === 0 && [...this.executions.values()].every(({ tenure }) => tenure.offsetFreed),
      hurry,
    );
    if (!hurry.aborted) await leave();
    await until(drainMs, () => this.executions.size === 0 && !this.handOvers.mayCome, hurry);
    for (const execution of this.executions.values()) execution.handBack();
    await until(3000, () => this.reports.size === 0);
    await Promise.all([leave(), this.beats.stop(), ...this.runners.map((runner) => runner.close())]);
    clearInterval(this.sweeper);
  }

  private awaitReport(reported: Promise<unknown>): Delivery[] {
    const deliveries: Delivery[] = [];
    this.reports.set(reported, deliveries);
    const acknowledged = reported.finally(() => this.reports.delete(reported));
    this.platform.inBackground(
      'report an outcome',
      acknowledged.then(() => deliveries.forEach((delivery) => delivery.ack())),
    );
    return deliveries;
  }

  private start(agent: Agent, delivery: Delivery, priority: Priority): boolean {
    if (delivery.revoked) return false;
    const [[task] = []] = this.platform.decode([delivery], decodeTask);
    if (!task) return false;
    task.flow.event.priority = priority;
    const name = nameOfDispatch(task.flow.id, task.run, task.flow.runs[task.run]!.epoch);
    const twin = this.executions.get(name);
    if (twin) {
      twin.tenure.adopt(delivery, task);
      return false;
    }
    const execution = new Execution(this, agent, task, delivery, name);
    this.executions.set(name, execution);
    agent.coming?.add(execution);
    this.watch();
    execution.begin();
    return true;
  }

  /** One timer for all timeouts and leases, and none when idle. */
  private sweep(): void {
    const nowMs = performance.now();
    const watching = this.runners.filter((runner) => runner.watch?.(nowMs - this.sweptAt)).length > 0;
    this.sweptAt = nowMs;
    for (const execution of this.executions.values()) execution.check(nowMs);
    if (this.executions.size + this.bidder.open === 0 && !watching) this.sweeper = void clearInterval(this.sweeper);
  }

  private notice(notice: Notice): void {
    if (notice.kind === 'settled') return;
    const name = nameOfDispatch(notice.id, notice.run, notice.epoch);
    const execution = this.executions.get(name);
    if (notice.kind === 'start') execution?.permit();
    else if (execution) execution.handBack();
    else this.handOvers.refuse(name);
  }

  private cancel(id: string): void {
    this.cancelled.set(id, true);
    for (const execution of this.executions.values()) if (execution.family.includes(id)) execution.cancel();
  }
}
