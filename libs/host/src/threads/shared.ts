import type { ExecutorInfo } from '#config';

export interface WorkerData {
  files: string[];
  /** Indexed by PULSE and CURRENT. */
  vitals: Int32Array;
}

/** Counts turns of the thread's event loop while it has jobs. It stands still when the thread is blocked. */
export const PULSE = 0;
/** The slot whose code ran last, which is the one to blame for a block or a crash. */
export const CURRENT = 1;
export const PULSE_MS = 20;

/** Variables that a reload has made secret. */
export interface Hiding {
  hide: string[];
}

export interface Loaded {
  executors: ExecutorInfo[];
  problems: { file: string; message: string }[];
}
