import { Worker } from 'node:worker_threads';
import { retryable } from '#events';
import type { ToHost } from '#runtime';
import { deferred, log, messageOf, within } from '#support';
import { Channel } from '../channel.js';
import { CURRENT, PULSE, type Hiding, type Loaded, type WorkerData } from './shared.js';

const LOAD_LIMIT_MS = 60_000;
/** Half the default, which every busy thread would fill. What an executor may keep is not limited by it. */
const LIMITS = { maxYoungGenerationSizeMb: 24 };
/** A thread blocked by a job that is already over is killed after this; one blocked by no job that we can name, later. */
const KILL_AFTER_MS = 300;
const KILL_UNEXPLAINED_AFTER_MS = 10_000;
/** A longer gap between two looks means that the whole process stood still, which is not the thread's doing. */
const MAX_GAP_MS = 100;

/** One worker thread of executors. It knows which job blocks or crashes it, so that the others lose nothing. */
export class Thread {
  readonly channel = new Channel();
  readonly loaded: Promise<Loaded>;
  gone = false;
  blockedMs = 0;
  private ready = false;
  private lastPulse = -1;
  private abandonedMs = 0;
  private readonly vitals = new Int32Array(new SharedArrayBuffer(8));
  private readonly worker: Worker;

  constructor(files: string[], env: NodeJS.ProcessEnv) {
    const workerData: WorkerData = { files, vitals: this.vitals };
    const loaded = deferred<Loaded>();
    // The parent's own flags, such as a loader or --input-type, are not meant for this file.
    this.worker = new Worker(new URL('./worker.js', import.meta.url), {
      workerData,
      env,
      execArgv: [],
      resourceLimits: LIMITS,
    });
    this.worker.once('message', (message: Loaded) => {
      loaded.resolve(message);
      this.ready = true;
      this.worker.on('message', (messages: ToHost[]) => this.channel.receive(messages));
      this.channel.connect((messages) => this.worker.postMessage(messages));
    });
    const die = (cause: string): void => {
      loaded.resolve({
        executors: [],
        problems: [{ file: files.join(', '), message: `the thread ended while loading: ${cause}` }],
      });
      this.crashed(cause);
    };
    this.worker.on('error', (error) => die(messageOf(error)));
    this.worker.on('exit', (code) => die(`exit code ${code}`));
    this.loaded = within(LOAD_LIMIT_MS, loaded.promise).then((result) => {
      if (!result) die(`it took over ${LOAD_LIMIT_MS} ms`);
      return loaded.promise;
    });
  }

  /** The agent whose job is running now, or ran last. */
  get culprit(): string | undefined {
    return this.channel.slots.get(Atomics.load(this.vitals, CURRENT))?.agent;
  }

  watch(elapsedMs: number): void {
    const { slots } = this.channel;
    const pulse = Atomics.load(this.vitals, PULSE);
    const blocked = this.ready && pulse === this.lastPulse && (slots.size > 0 || this.blockedMs > 0);
    this.lastPulse = pulse;
    if (!blocked) return void (this.blockedMs = this.abandonedMs = 0);

    const countedMs = Math.min(elapsedMs, MAX_GAP_MS);
    this.blockedMs += countedMs;
    const current = Atomics.load(this.vitals, CURRENT);
    for (const [slot, { owner }] of slots) if (slot !== current) owner.credit(elapsedMs);
    if (slots.has(current)) return;
    this.abandonedMs += countedMs;
    if (this.abandonedMs < (current === 0 ? KILL_UNEXPLAINED_AFTER_MS : KILL_AFTER_MS)) return;
    log.warn({ blockedMs: Math.round(this.blockedMs), others: slots.size }, 'Killed a blocked executor thread');
    this.end(current === 0);
  }

  hide(names: string[]): void {
    this.worker.postMessage({ hide: names } satisfies Hiding);
  }

  async close(): Promise<void> {
    this.gone = true;
    await this.worker.terminate();
  }

  private crashed(cause: string): void {
    if (this.gone) return;
    const { slots } = this.channel;
    const current = Atomics.load(this.vitals, CURRENT);
    const culprit = slots.get(current);
    if (this.ready) log.warn({ agent: culprit?.agent, cause }, 'An executor thread crashed');
    slots.delete(current);
    culprit?.owner.ended({
      kind: 'failed',
      error: retryable('EXECUTOR_CRASHED', `The executor ended its thread: ${cause}.`),
    });
    this.end(!culprit);
  }

  private end(suspect: boolean): void {
    void this.close();
    const slots = [...this.channel.slots.values()];
    this.channel.slots.clear();
    for (const { owner } of slots) owner.lost(suspect);
  }
}
