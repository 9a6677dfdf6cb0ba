import { sleep } from '#support';
import { Random } from '../random.js';
import type { Client } from './client.js';
import { eventOf, partsOf, type Job } from './job.js';
import { mix } from './mix.js';

const TICK_MS = 50;
const DUPLICATE_SHARE = 0.1;
const LATEST_DUPLICATE_MS = 15_000;
/** The senders wait while the downstream has yet to hear of this many seconds' worth of jobs. */
const MAX_BEHIND_SEC = 8;
/** A job may never reach the downstream, which is for the checker to judge. */
const FORGET_MS = 60_000;

export interface Witness {
  begun(job: Job): void;
  acknowledged(job: Job, eventId: string): void;
}

/** Sends the mix, and keeps only so far ahead of the system that the work is done under the faults, not after them. */
export class Load {
  /** Jobs begun, not counting their copies. */
  jobs = 0;
  private readonly groups: Generator<Job[], never>;
  private readonly random: Random;
  private readonly unheard = new Map<string, number>();
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly ending = new AbortController();
  private queue: { job: Job; acknowledged(): void }[] = [];
  private failure: unknown;

  constructor(
    private readonly client: Client,
    seed: number,
    private readonly witness?: Witness,
  ) {
    this.groups = mix(new Random(seed));
    this.random = new Random(seed + 1);
  }

  heardOf(key: string): void {
    this.unheard.delete(key);
  }

  /** Sends up to `rate` jobs a second. `goOn` is asked at every tick. */
  async run(rate: number, goOn: () => boolean): Promise<void> {
    for (let allowed = this.jobs, before = Date.now(); goOn(); await this.tick()) {
      const now = Date.now();
      allowed = Math.min(allowed + (rate * (now - before)) / 1000, this.jobs + rate);
      before = now;
      for (const [key, at] of this.unheard) {
        if (at > now - FORGET_MS) break;
        this.unheard.delete(key);
      }
      while (this.jobs < allowed && this.unheard.size < rate * MAX_BEHIND_SEC) this.begin(this.groups.next().value);
    }
  }

  /** Resolves once every copy of every job begun is acknowledged. */
  async finish(): Promise<void> {
    this.ending.abort();
    while (this.underWay.size > 0) await this.tick();
  }

  private begin(group: Job[]): void {
    this.jobs += group.length;
    let turn = Promise.resolve();
    for (const job of group) {
      this.witness?.begun(job);
      if (partsOf(job).length > 0) this.unheard.set(job.key, Date.now());
      // Half the copies race their original; the others come when it is under way or over.
      if (this.random.chance(DUPLICATE_SHARE)) {
        const afterMs = this.random.chance(0.5) ? 0 : this.random.between(0, LATEST_DUPLICATE_MS);
        this.track(turn.then(() => this.sendCopy(job, afterMs)));
      }
      turn = turn.then(() => new Promise((acknowledged) => this.queue.push({ job, acknowledged })));
    }
    this.track(turn);
  }

  private async sendCopy(job: Job, afterMs: number): Promise<void> {
    for (const at = Date.now() + afterMs; Date.now() < at && !this.ending.signal.aborted;) await sleep(250);
    await (afterMs === 0
      ? this.post([job])
      : new Promise<void>((acknowledged) => this.queue.push({ job, acknowledged })));
  }

  private async tick(): Promise<void> {
    await sleep(TICK_MS);
    if (this.failure) throw this.failure;
    const batch = this.queue;
    this.queue = [];
    if (batch.length === 0) return;
    const posted = this.post(batch.map(({ job }) => job));
    this.track(posted.then(() => batch.forEach(({ acknowledged }) => acknowledged())));
  }

  private async post(jobs: Job[]): Promise<void> {
    const ids = await this.client.send(jobs.map(eventOf));
    jobs.forEach((job, index) => this.witness?.acknowledged(job, ids[index]!));
  }

  private track(work: Promise<unknown>): void {
    this.underWay.add(work);
    work.then(
      () => this.underWay.delete(work),
      (error: unknown) => (this.failure ??= error),
    );
  }
}
