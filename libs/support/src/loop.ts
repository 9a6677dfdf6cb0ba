import { messageOf, UnavailableError } from './errors.js';
import { log } from './log.js';
import { sleep } from './time.js';

const PAUSE_AFTER_ERROR_MS = 500;

/** Background work that never overlaps itself, outlives errors, and says how long it may rest. */
export class Loop {
  private resting = new AbortController();
  private restsUntil = 0;
  private wakeBy = Infinity;
  private running: Promise<void> | undefined;
  private stopped = false;

  constructor(
    private readonly name: string,
    private readonly work: () => Promise<number>,
  ) {}

  start(): void {
    this.running ??= this.run();
  }

  /** Makes it run again within `ms`, also if it is running now. */
  wake(ms = 0): void {
    this.wakeBy = Math.min(this.wakeBy, performance.now() + ms);
    if (this.wakeBy < this.restsUntil) this.resting.abort();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.resting.abort();
    await this.running;
  }

  private async run(): Promise<void> {
    while (!this.stopped) {
      this.wakeBy = Infinity;
      const restMs = await this.work().catch((error: unknown) => {
        reportFailure(this.name, error);
        return PAUSE_AFTER_ERROR_MS;
      });
      this.restsUntil = performance.now() + restMs;
      do {
        this.restsUntil = Math.min(this.restsUntil, this.wakeBy);
        if (this.resting.signal.aborted && !this.stopped) this.resting = new AbortController();
        await sleep(Math.max(0, this.restsUntil - performance.now()), this.resting.signal);
      } while (this.resting.signal.aborted && !this.stopped);
      this.restsUntil = 0;
    }
  }
}

/** A server that is away is logged by its adapter, once. */
export function reportFailure(what: string, error: unknown): void {
  if (error instanceof UnavailableError) log.debug({ cause: messageOf(error) }, `Could not ${what}`);
  else log.error({ err: error }, `Could not ${what}`);
}
