import { startApprover } from '../load/approver.js';
import { Load } from '../load/load.js';
import { withProbes } from '../memory/probed.js';
import { MB, slopePerHour } from '../memory/samples.js';
import { progress, rounded, table, type Report } from './report.js';

export interface SoakOptions {
  seed: number;
  hours: number;
  rate: number;
  warmUpEvents: number;
}

const MAX_MB_PER_HOUR = 2;
const SAMPLES = 120;
const WARM_UP_RATE = 200;
/** After the fast warm-up, its queues and connections get this share of the soak's length to go. */
const CALM_SHARE = 0.1;
const MAX_CALM_MS = 300_000;

export function soak({ seed, hours, rate, warmUpEvents }: SoakOptions): Promise<Report> {
  const lengthMs = hours * 3_600_000;
  const everyMs = Math.min(Math.max(lengthMs / SAMPLES, 1000), 60_000);
  return withProbes({ everyMs, collect: true }, async (stage, memoryOf) => {
    await stage.addAll(1);
    const load = new Load(stage.client, seed);
    let writes = 0;
    stage.service.onWrite = ({ key }) => {
      writes++;
      load.heardOf(key);
    };
    const approver = startApprover(stage.client);
    progress(`Warming up with ${warmUpEvents} events`);
    await load.run(Math.max(rate, WARM_UP_RATE), () => load.jobs < warmUpEvents);
    const from = Date.now() + Math.min(lengthMs * CALM_SHARE, MAX_CALM_MS);
    await load.run(rate, () => Date.now() < from);
    progress(`Measuring for ${hours} h at ${rate} events a second`);
    const before = { jobs: load.jobs, writes };
    await load.run(rate, () => Date.now() < from + lengthMs);
    const [events, writesMade] = [load.jobs - before.jobs, writes - before.writes];
    await load.finish();
    await approver.stop();

    const tiers = stage.members.map((member) => {
      const samples = memoryOf(member).filter(({ at }) => at >= from && at <= from + lengthMs);
      const slope = (field: 'heap' | 'external'): number =>
        rounded(slopePerHour(samples.map((sample) => ({ at: sample.at, value: sample[field] / MB }))));
      return {
        tier: member.tier,
        threads: samples.at(-1)?.threads,
        samples: samples.length,
        firstHeapMb: rounded((samples[0]?.heap ?? NaN) / MB),
        lastHeapMb: rounded((samples.at(-1)?.heap ?? NaN) / MB),
        heapMbPerHour: slope('heap'),
        externalMbPerHour: slope('external'),
      };
    });
    // A system that has stopped working does not grow either. The senders slow down when it falls behind.
    const keptUp = events >= 0.9 * rate * hours * 3600 && writesMade > 0 && stage.crashed.length === 0;
    const passed = keptUp && tiers.every(({ heapMbPerHour }) => heapMbPerHour < MAX_MB_PER_HOUR);
    const summary = `${events} events and ${writesMade} writes in ${hours} h${keptUp ? '' : ': it did not keep up'}`;
    return { passed, hours, rate, events, writes: writesMade, keptUp, tiers, lines: [summary, ...table(tiers)] };
  });
}
