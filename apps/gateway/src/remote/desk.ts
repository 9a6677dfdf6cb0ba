import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { JobOwner, Runner, RunningJob } from '#host';
import type { Platform } from '#platform';
import type { Job } from '#runtime';
import type { Command } from './commands.js';
import { Lease, replyAfter, type Leased } from './lease.js';
import { leaseEnded, LOST, type Reply } from './reply.js';

/** An answer takes no further task once it is this long. */
const MAX_ANSWER_LENGTH = 2 ** 20;
/** A longer gap between sweeps means that this process stood still, and so could not have heard a heartbeat. */
const MAX_SWEEP_MS = 250;

interface Poller {
  max: number;
  answer(leased: Leased[]): void;
}

/** Where one agent's jobs are handed to executors that poll over HTTP. The host starts no more than they ask for. */
export class Desk implements Runner {
  private readonly leases = new Map<string, Lease>();
  private readonly endings = new LRUCache<string, Reply>({ max: 20_000 });
  /** Jobs that no poller has yet. */
  private readonly ready = new Set<Lease>();
  private readonly pollers = new Set<Poller>();
  private asked = 0;
  private handingOut = false;

  constructor(
    private readonly platform: Platform,
    /** How this gateway's leases begin. */
    private readonly prefix: string,
  ) {}

  /** Negative while jobs wait for a poller. */
  get wanted(): number {
    return this.asked - this.ready.size;
  }

  get isIdle(): boolean {
    return this.leases.size + this.pollers.size === 0;
  }

  start(job: Job, owner: JobOwner): RunningJob {
    const id = this.prefix + randomUUID();
    const lease: Lease = new Lease(id, job, owner, this.platform.settings.leaseMs, (ending) => {
      this.leases.delete(id);
      if (!this.ready.delete(lease)) this.endings.set(id, ending);
    });
    this.leases.set(id, lease);
    this.ready.add(lease);
    this.handOutSoon();
    return { abort: (reason) => void (this.leases.has(id) && lease.end(leaseEnded(reason))) };
  }

  /** Empty once the time is up, the signal aborts or the poller is sent away. */
  poll(max: number, waitMs: number, signal?: AbortSignal): Promise<Leased[]> {
    return new Promise((resolve) => {
      const leave = (): void => poller.answer([]);
      const timer = setTimeout(leave, waitMs);
      const poller: Poller = {
        max,
        answer: (leased) => {
          clearTimeout(timer);
          signal?.removeEventListener('abort', leave);
          this.pollers.delete(poller);
          this.asked -= max;
          resolve(leased);
        },
      };
      signal?.addEventListener('abort', leave);
      this.pollers.add(poller);
      this.asked += max;
      this.handOutSoon();
    });
  }

  /** Answers enough pollers with nothing for them to take `count` tasks elsewhere. */
  sendAway(count: number): void {
    for (const poller of this.pollers) {
      if (count <= 0) return;
      count -= poller.max;
      poller.answer([]);
    }
  }

  take(id: string, command: Command): Reply | Promise<Reply> {
    return this.leases.get(id)?.take(command) ?? replyAfter(this.endings.get(id) ?? LOST, command);
  }

  watch(elapsedMs: number): boolean {
    // Heartbeats that other gateways forward need the bus.
    if (this.platform.bus.available)
      for (const lease of this.leases.values()) lease.age(Math.min(elapsedMs, MAX_SWEEP_MS));
    return false;
  }

  /** Those who hold leases may still finish. */
  async close(): Promise<void> {
    this.sendAway(Infinity);
    for (const lease of this.ready) lease.giveBack();
  }

  /** In the next turn, so that tasks which came together go out together. */
  private handOutSoon(): void {
    if (this.handingOut || this.ready.size === 0) return;
    this.handingOut = true;
    setImmediate(() => {
      this.handingOut = false;
      for (const poller of this.pollers) {
        if (this.ready.size === 0) return;
        poller.answer(this.handOut(poller.max));
      }
    });
  }

  private handOut(max: number): Leased[] {
    const leased: Leased[] = [];
    let length = 0;
    for (const lease of this.ready) {
      if (leased.length >= max || length >= MAX_ANSWER_LENGTH) break;
      this.ready.delete(lease);
      leased.push(lease.handOut());
      length += leased.at(-1)!.task.length;
    }
    return leased;
  }
}
