import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { Piscina } from 'piscina';
import { WebError } from '../error.js';
import type { Input, Reading } from './types.js';
import type { Outcome } from './worker.js';

const ROOT = dirname(createRequire(import.meta.url).resolve('agent-reach/package.json'));
const MAX_HEAP_MB = 1024;
const IDLE_MS = 60_000;

/** Reads in other threads, so that a hostile page can be stopped and holds up nothing else. None runs while idle. */
export class ReaderThreads {
  private readonly pool = new Piscina<Input, Outcome>({
    filename: join(ROOT, 'dist/libs/web/src/read/worker.js'),
    minThreads: 0,
    maxThreads: Math.max(2, Math.min(4, availableParallelism())),
    idleTimeout: IDLE_MS,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    recordTiming: false,
  });

  async read(input: Input, signal: AbortSignal): Promise<Reading> {
    const outcome = await this.pool.run(input, { signal }).catch((error: NodeJS.ErrnoException) => {
      signal.throwIfAborted();
      if (error.code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
      throw new WebError('PAGE_TOO_LARGE', `Reading it takes more than ${MAX_HEAP_MB} MB of memory.`);
    });
    if ('code' in outcome) throw new WebError(outcome.code, outcome.message);
    return outcome.reading;
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }
}
