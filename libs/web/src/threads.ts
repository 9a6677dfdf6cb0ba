import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { Piscina } from 'piscina';
import { WebError, type Outcome } from './error.js';

const ROOT = dirname(createRequire(import.meta.url).resolve('agent-reach/package.json'));
const IDLE_MS = 60_000;

/** Parses in other threads, so that a hostile file can be stopped and holds up nothing else. None runs while idle. */
export class Threads<Given, Value> {
  private readonly pool: Piscina<Given, Outcome<Value>>;

  /** `worker` is a module of this library, and `subject` what errors call its input. */
  constructor(private readonly job: { worker: string; subject: string; maxHeapMb: number }) {
    this.pool = new Piscina({
      filename: join(ROOT, 'dist/libs/web/src', job.worker),
      minThreads: 0,
      maxThreads: Math.max(2, Math.min(4, availableParallelism())),
      idleTimeout: IDLE_MS,
      resourceLimits: { maxOldGenerationSizeMb: job.maxHeapMb },
      recordTiming: false,
    });
  }

  async run(given: Given, signal: AbortSignal): Promise<Value> {
    const { subject, maxHeapMb } = this.job;
    const outcome = await this.pool.run(given, { signal }).catch((error: NodeJS.ErrnoException) => {
      signal.throwIfAborted();
      if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new WebError('PAGE_TOO_LARGE', `Reading ${subject} takes more than ${maxHeapMb} MB of memory.`);
    });
    if ('code' in outcome) throw new WebError(outcome.code, outcome.message);
    return outcome.value;
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }
}
