import type { Feed } from '../load/feeds.js';
import type { Load } from '../load/sender.js';
import type { Sink } from '../load/sink.js';
import type { Meter, Run } from '../meter.js';
import type { Reach, Setup } from '../systems/reach.js';
import type { Ground } from '../systems/system.js';
import type { Processes } from '../usage.js';

/** A running system, warmed up, as a case sees it at one size. */
export interface Stage {
  reach: Reach;
  sink: Sink;
  meter: Meter;
  size: number;
  /** How much `size` has grown since the last time on this system. */
  added: number;
  /** The case's `items`, scaled. */
  items: number;
  /** Sends so many events, and times them until they are in history. */
  flood(events: number): Promise<Run>;
}

export interface Case {
  /** What its size counts. */
  unit: string;
  sizes: number[];
  /** Events or requests at each size. Unset, there are as many as the size says. */
  items?: number;
  /** Its size is a count of processes, which `--scale` leaves alone and an embedded system cannot have. */
  countsProcesses?: boolean;
  /** The cost of an item is expected to grow in step with the size. */
  itemGrows?: boolean;
  /** Servers that it needs even beside an embedded system. */
  needs?: { kafka?: 1; postgres?: true };
  /** Starts what must be there before the system, and returns the variables that lead to it. */
  serve?(ground: Ground, sink: Sink): Promise<NodeJS.ProcessEnv>;
  /** A function gets a new system for each size. */
  setup?: Setup | ((size: number) => Setup);
  /** Runs once the system is ready, before the warm-up. Returns further processes whose CPU counts. */
  attach?(reach: Reach, ground: Ground, size: number): Promise<Processes | void>;
  load?(size: number): Load;
  /** Default: one event to a request. */
  feed?(reach: Reach, ground: Ground, connections: number): Feed | Promise<Feed>;
  /** Default: a flood. Several results are told apart by name. */
  measure?(stage: Stage): Promise<Record<string, Run>>;
}

export const tenfold = (usual: number): number[] => [usual, 10 * usual];

export const EVENTS = { unit: 'events', sizes: tenfold(20_000) };

export const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
