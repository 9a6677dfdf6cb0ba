import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { gateOf, MARK, splitGate, type Flow, type Run, type Surroundings } from '#flows';
import { Ledger, readGates } from '#ledger';
import { GateWatch, HOT, PAUSED_TTL_MS, Platform } from '#platform';
import { Loop, reportFailure, untilTick } from '#support';

const REFRESH_MS = 1000;

/** `marked` has each prefix in `MARK` that some flow carries, so that nobody polls for work of which there is none. */
type Listener = (marked: ReadonlySet<string>, askedAt: number) => void | Promise<void>;

/** What holds work back: agents with no host, pauses, and tools that are down. */
@Injectable()
export class Gates implements Surroundings, OnModuleInit, OnModuleDestroy {
  private hosts: Set<string> | undefined;
  private agents = new Set<string>();
  private paused = new Set<string>();
  private readonly tools: GateWatch;
  private readonly listeners: Listener[] = [];
  private readonly loop = new Loop('read hosts and pauses', async () => {
    const askedAt = performance.now();
    const marked = await this.refresh();
    await Promise.all(this.listeners.map(async (listener) => listener(marked, askedAt)));
    return untilTick(REFRESH_MS);
  });

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {
    this.tools = new GateWatch(platform.hot, () => platform.project.tools.map(({ toolId }) => toolId));
    platform.inbox.onChange('gates', () => this.loop.wake());
  }

  async onModuleInit(): Promise<void> {
    await this.refresh().catch((error: unknown) => reportFailure('read hosts and pauses', error));
    this.loop.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.loop.stop();
  }

  afterRefresh(listener: Listener): void {
    this.listeners.push(listener);
  }

  /** Tools are left to the host, which knows what each executor depends on. */
  closedGate({ plans }: Flow, { agent, plan }: Run): string | undefined {
    if (agent && this.isAbsent(agent)) return gateOf('agent', agent);
    if (this.paused.size === 0) return undefined;
    return [gateOf('agent', agent), gateOf('route', plans[plan]!.routeId ?? '')].find((gate) => this.paused.has(gate));
  }

  /** Only the ledger can say. */
  hasTurn(): boolean {
    return false;
  }

  async isOpen(gate: string): Promise<boolean> {
    const [kind, name] = splitGate(gate);
    if (kind === 'tool') await this.tools.refresh();
    return !this.paused.has(gate) && !this.tools.isDown(gate) && !(kind === 'agent' && this.isAbsent(name));
  }

  isAgentOpen(agent: string): boolean {
    return !this.isAbsent(agent) && !this.paused.has(gateOf('agent', agent));
  }

  knowsHost(host: string): boolean {
    return this.hosts?.has(host) ?? false;
  }

  /** While the ledger cannot say, tasks go to the bus, which holds them just as safely. */
  isAbsent(agent: string): boolean {
    return !this.agents.has(agent) && !this.platform.localAgents.has(agent) && !!this.hosts && this.ledger.db.available;
  }

  /** Returns the prefixes that are marked. */
  private async refresh(): Promise<Set<string>> {
    const { leaseMs } = this.platform.settings;
    const { hosts, paused, marked } = await readGates(this.ledger.db, leaseMs, Object.values(MARK));
    this.hosts = new Set(hosts.map(({ host }) => host));
    this.agents = new Set(hosts.flatMap(({ agents }) => agents));
    const wasPaused = this.paused.size > 0;
    this.paused = paused;
    if (wasPaused || this.paused.size > 0) {
      await this.platform.hot.set([{ key: HOT.paused, value: JSON.stringify([...this.paused]), ttlMs: PAUSED_TTL_MS }]);
    }
    return marked;
  }
}
