import type { Subscription } from '#bus';
import { BEATS_PER_LEASE, TOPICS } from '#flows';
import { Host, type Agent } from '#host';
import type { Platform } from '#platform';
import { Loop } from '#support';
import { Desk } from './desk.js';
import type { Leased } from './lease.js';
import { Offers } from './offers.js';

/** What a gateway tells the others about one agent. */
export interface DeskNews {
  agent: string;
  address: string;
  /** Tasks that none of its own pollers is asking for. */
  spare: number;
  polled: boolean;
}

/** Executors ask for what they can run, so this only bounds the gateway's memory. */
const DEFAULT_CONCURRENCY = 1000;
const MAX_PENDING_BYTES = 16 * 2 ** 20;
const TICK_MS = 200;
/** Time for a task that is at hand to be screened. */
const SCREEN_MS = 250;
/** While executors poll elsewhere, a gateway stays this long, or a balancer that rotates would keep Kafka rebalancing. */
const STAY_MS = 300_000;
const DRAIN_MS = 5000;

/** This gateway as a host of one remote agent. It takes the agent's tasks only while executors are there to run them. */
export class Hosting {
  readonly desk: Desk;
  readonly offers = new Offers();
  private readonly host: Host;
  private readonly agent: Agent;
  private subscription: Subscription | undefined;
  private polls = 0;
  private polledAt = 0;
  private polledElsewhereAt = -Infinity;
  private toldAt = -Infinity;
  private offering = false;
  private readonly loop = new Loop('host a remote agent', () => this.tick());

  constructor(
    private readonly platform: Platform,
    private readonly name: string,
    private readonly address: string,
    prefix: string,
  ) {
    this.desk = new Desk(platform, prefix);
    this.host = new Host(platform, [{ info: { name, file: '', concurrency: DEFAULT_CONCURRENCY }, runner: this.desk }]);
    this.agent = this.host.agents.get(name)!;
    this.loop.start();
  }

  get spare(): number {
    return Math.max(0, this.agent.queue.startable + this.agent.coming!.size - this.desk.wanted);
  }

  /** Counts the agent as present while `poll` runs, and for a lease after. */
  async whilePolled<T>(tools: readonly string[] | undefined, poll: () => Promise<T>): Promise<T> {
    if (tools) this.host.dependOn(this.agent, tools);
    this.polls++;
    if (!this.subscription) this.loop.wake();
    try {
      return await poll();
    } finally {
      this.polls--;
      this.polledAt = performance.now();
    }
  }

  /** Tasks that this gateway holds. */
  async poll(max: number, waitMs: number, signal?: AbortSignal): Promise<Leased[]> {
    const leasing = this.desk.poll(max, Math.max(waitMs, this.spare > 0 ? SCREEN_MS : 0), signal);
    this.host.fill(this.agent);
    const leased = await leasing;
    this.offer();
    return leased;
  }

  hear({ address, spare, polled }: DeskNews): void {
    if (polled) this.polledElsewhereAt = performance.now();
    this.offers.note(address, spare, performance.now());
    this.desk.sendAway(spare);
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    this.subscription?.pause();
    await this.desk.close();
    await this.host.drain(AbortSignal.timeout(DRAIN_MS), async () => this.subscription?.close());
  }

  private get isPolled(): boolean {
    return this.polls > 0 || !this.desk.isIdle || performance.now() - this.polledAt < this.platform.settings.leaseMs;
  }

  private async tick(): Promise<number> {
    const { leaseMs } = this.platform.settings;
    const nowMs = performance.now();
    const { isPolled } = this;
    const stays = nowMs - this.polledElsewhereAt < leaseMs && nowMs - this.polledAt < STAY_MS;
    if (isPolled) this.subscription ??= this.subscribe();
    else if (!stays) await this.leave();
    if (!this.subscription) return STAY_MS;
    if (this.spare > 0 || (isPolled && nowMs - this.toldAt >= leaseMs / BEATS_PER_LEASE)) this.tell();
    return TICK_MS;
  }

  private subscribe(): Subscription {
    const { host } = this;
    host.setPresent(true);
    return this.platform.bus.subscribe({
      group: 'executor-host',
      topics: host.topics,
      maxPending: host.maxPending,
      maxPendingBytes: MAX_PENDING_BYTES,
      onBatch: (_topic, deliveries) => {
        host.take(deliveries);
        this.offer();
      },
    });
  }

  /** Tasks that were not started stay on the bus, for whoever subscribes next. */
  private async leave(): Promise<void> {
    const { subscription } = this;
    if (!subscription) return;
    this.subscription = undefined;
    this.host.setPresent(false);
    subscription.pause();
    this.agent.queue.clear();
    await subscription.close();
  }

  private offer(): void {
    if (this.spare === 0) this.offering = false;
    else if (!this.offering) this.tell();
  }

  private tell(): void {
    const news: DeskNews = { agent: this.name, address: this.address, spare: this.spare, polled: this.isPolled };
    this.offering = news.spare > 0;
    this.toldAt = performance.now();
    if (this.platform.bus.available) this.platform.hint({ topic: TOPICS.desks, message: JSON.stringify(news) });
  }
}
