import { sleep } from '#support';
import { STALL_MS, type Load, type Sender } from './load/sender.js';
import type { Sink } from './load/sink.js';
import { mapValues, type ByProcess } from './stats.js';
import type { System } from './systems/system.js';
import { cpuUs, pssMb, type Processes } from './usage.js';

const PSS_EVERY_MS = 2000;

export interface Reading {
  atMs: number;
  cpuUs: ByProcess;
  /** The benchmark's own process: the sender and the sink. */
  harnessUs: number;
}

export interface Run {
  items: number;
  perSec: number;
  cpuUsPerItem: ByProcess;
  harnessUsPerItem: number;
  /** Where a case times each item. */
  p99Ms?: number;
  /** The most that was seen. */
  pssMb: ByProcess;
}

/** Times work on a system, and checks that all of it was done. */
export class Meter {
  constructor(
    private readonly system: Pick<System, 'hasRecorded' | 'recorded' | 'logs'>,
    private readonly sink: Sink,
    readonly processes: Processes,
  ) {}

  read(): Reading {
    const [atMs, { user, system }] = [performance.now(), process.cpuUsage()];
    return { atMs, cpuUs: cpuUs(this.processes), harnessUs: user + system };
  }

  /** `work` says how many items it did, and when the clock stopped. */
  async time(work: () => Promise<[items: number, end: Reading]>): Promise<Run> {
    let peak = mapValues(this.processes, () => 0);
    const sample = (): unknown => (peak = mapValues(pssMb(this.processes), (mb, name) => Math.max(mb, peak[name]!)));
    const sampler = setInterval(sample, PSS_EVERY_MS);
    const start = this.read();
    const [items, end] = await work().finally(() => clearInterval(sampler));
    sample();
    return {
      items,
      perSec: (items * 1000) / (end.atMs - start.atMs),
      cpuUsPerItem: mapValues(end.cpuUs, (us, name) => (us - start.cpuUs[name]!) / items),
      harnessUsPerItem: (end.harnessUs - start.harnessUs) / items,
      pssMb: peak,
    };
  }

  flood(sender: Sender, until: Parameters<Sender['flood']>[0]): Promise<Run> {
    return this.time(async () => {
      const before = sender.sent;
      await sender.flood(until);
      return [sender.sent - before, await this.settle(sender.sent, sender.load)];
    });
  }

  /**
   * The moment by which all `sent` events were in durable history. The exact count is costly, so it is asked for only
   * once the last ones handled are there, and the reading is taken before it: a count sees what was there at its start.
   */
  async settle(sent: number, load: Load): Promise<Reading> {
    const { system, sink } = this;
    const [handled, calls] = [load.handled?.(sent) ?? sent, load.calls?.(sent) ?? 0];
    let recorded: number | undefined;
    const disagree = (): Error =>
      new Error(
        `The counts disagree: sent ${sent}, handled ${sink.handled} of ${handled}, recorded ${recorded ?? 'not all'}, ` +
          `calls ${sink.calls} of ${calls}.\n${system.logs().slice(-3000)}`,
      );
    for (let progress = '', movedAt = 0; ; await sleep(5)) {
      if (sink.handled >= handled && (await system.hasRecorded(sink.lastKeys))) {
        const reading = this.read();
        recorded = await system.recorded();
        if (recorded === sent && sink.handled === handled && sink.calls === calls) return reading;
        if (recorded >= sent) throw disagree();
      }
      if (progress !== (progress = `${sink.handled} ${recorded}`)) movedAt = performance.now();
      else if (performance.now() - movedAt > STALL_MS) throw disagree();
    }
  }
}

export function serverProcesses(servers: readonly { name: string; pid: number | undefined }[]): Processes {
  return Object.fromEntries(servers.map(({ name, pid }) => [name.replace(/-0$/, ''), [pid!]]));
}
