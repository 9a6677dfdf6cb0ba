/**
 * An execution's running time. It stands still while a request is with the platform, and is then charged what the
 * tool itself took, so that queues, rate limits and outages cost a run nothing and parallel calls overlap.
 */
export class RunClock {
  private spentMs = 0;
  private waits = 1;
  private runningSince = 0;

  start(nowMs: number): void {
    this.resume(nowMs, 0);
  }

  elapsedMs(nowMs: number): number {
    return this.waits > 0 ? this.spentMs : this.spentMs + nowMs - this.runningSince;
  }

  /** Returns the time so far, to which the caller adds the call's cost for `resume`. */
  pause(nowMs: number): number {
    this.spentMs = this.elapsedMs(nowMs);
    this.waits++;
    return this.spentMs;
  }

  resume(nowMs: number, atLeastMs: number): void {
    this.spentMs = Math.max(this.spentMs, atLeastMs);
    if (--this.waits === 0) this.runningSince = nowMs;
  }

  /** Gives back time during which another run blocked the thread. */
  credit(ms: number, nowMs: number): void {
    if (this.waits === 0) this.spentMs -= Math.min(ms, this.elapsedMs(nowMs));
  }
}
