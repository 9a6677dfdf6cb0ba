import { hasEnded, STATUSES, type Status, type Usage } from '#events';
import { Timings } from './histogram.js';

export const END_STATUSES = STATUSES.filter(hasEnded);

/** What one process has done since it started. Counting adds to numbers in place, and allocates nothing. */
export class Counts {
  /** Events that a gateway was given. */
  received = 0;
  /** Events that a router took from the log, emitted ones included. */
  accepted = 0;
  redeliveries = 0;
  tokens = 0;
  costMicroUsd = 0;
  readonly ended = Object.fromEntries(END_STATUSES.map((status) => [status, 0])) as Record<Status, number>;
  readonly agents = new Map<string, Timings>();
  readonly tools = new Map<string, Timings>();

  /** `name` becomes a label, so it must come from the project and never from a sender. */
  agent(name: string): Timings {
    return timingsIn(this.agents, name);
  }

  /** `entryId` is that of an entry in the config. */
  tool(entryId: string): Timings {
    return timingsIn(this.tools, entryId);
  }

  called(entryId: string, { costMs, error, usage }: { costMs: number; error?: object; usage?: Usage }): void {
    this.tool(entryId).add(costMs, error !== undefined);
    this.tokens += usage?.tokens ?? 0;
    this.costMicroUsd += usage?.costMicroUsd ?? 0;
  }
}

function timingsIn(all: Map<string, Timings>, name: string): Timings {
  let timings = all.get(name);
  if (!timings) all.set(name, (timings = new Timings()));
  return timings;
}
