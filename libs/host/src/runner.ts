import type { ReachError } from '#events';
import type { Answer, Ask, Ending, Job } from '#runtime';

/** The host's side of one job. */
export interface JobOwner {
  /** The executor has the job; running time counts from here. */
  started(): void;
  /** `answer` may be called twice: first to say that it is pending. */
  ask(what: Ask, answer: (answer: Answer) => void): void;
  /** The executor waits for nothing but pending asks. */
  idle(): void;
  ended(ending: Ending): void;
  /** The job went down with its thread. `suspect` if it may have been the cause. */
  lost(suspect: boolean): void;
  /** Another job kept it from running for this long. */
  credit(ms: number): void;
}

export interface RunningJob {
  /** The owner hears nothing more of the job. */
  abort(reason: ReachError): void;
}

/** Where executors run. */
export interface Runner {
  /** Set by a runner whose executors come for their jobs: how many more they are asking for. Call `Host.fill` when it rises. */
  readonly wanted?: number;
  start(job: Job, owner: JobOwner): RunningJob;
  /** Called often while jobs run, with the time since the last call. True to be called again even if none does. */
  watch?(elapsedMs: number): boolean;
  /** Takes these variables out of the executors' environment, where they have one of their own. */
  hide?(names: string[]): void;
  close(): Promise<void>;
}
