import { TIERS, until, type Tier } from '#dev/rig';
import { sleep } from '#support';
import { eventOf, type Job } from '../load/job.js';
import { withProbes } from '../memory/probed.js';
import { MB } from '../memory/samples.js';
import { progress, rounded, table, type Report } from './report.js';

export interface BacklogOptions {
  small: number;
  large: number;
}

const BATCH = 1000;
const WRITE_EVERY = 20;
const SAMPLE_MS = 500;
const EVENT_LIMIT_MS = 600_000;
/** A large backlog may fill every bounded queue at once, where a small one is gone before it can. */
const ALLOWANCE_MB = 32;

interface Drained {
  seconds: number;
  peakMb: Map<Tier, number>;
}

/** Collecting often keeps a process smaller than it would be, so live data and resident size are measured apart. */
export async function backlog({ small, large }: BacklogOptions): Promise<Report> {
  const live = [await drain(small, true), await drain(large, true)] as const;
  const resident = [await drain(small, false), await drain(large, false)] as const;
  const tiers = TIERS.map((tier) => ({
    tier,
    liveSmallMb: live[0].peakMb.get(tier)!,
    liveLargeMb: live[1].peakMb.get(tier)!,
    rssSmallMb: resident[0].peakMb.get(tier)!,
    rssLargeMb: resident[1].peakMb.get(tier)!,
  }));
  const passed = tiers.every(({ liveSmallMb, liveLargeMb }) => liveLargeMb <= liveSmallMb + ALLOWANCE_MB);
  const [smallSeconds, largeSeconds] = resident.map(({ seconds }) => seconds);
  const summary = `${small} events drained in ${smallSeconds} s, and ${large} in ${largeSeconds} s`;
  return { passed, small, large, smallSeconds, largeSeconds, tiers, lines: [summary, ...table(tiers)] };
}

function drain(events: number, collect: boolean): Promise<Drained> {
  progress(`${events} events, for ${collect ? 'live data' : 'resident size'}`);
  return withProbes({ everyMs: SAMPLE_MS, collect }, async (stage, memoryOf) => {
    // With no router, events pile up in the log.
    await Promise.all(TIERS.filter((tier) => tier !== 'router').map((tier) => stage.add(tier)));
    const unwritten = new Set<string>();
    stage.service.onWrite = ({ key }) => unwritten.delete(key);
    const lastOfEachBatch: string[] = [];
    for (let sent = 0; sent < events; sent += BATCH) {
      const jobs = Array.from({ length: Math.min(BATCH, events - sent) }, (_, index): Job => {
        const key = `job-${sent + index}`;
        if (index % WRITE_EVERY > 0) return { key, kind: 'plain' };
        unwritten.add(key);
        return { key, kind: 'write', tool: 'header' };
      });
      lastOfEachBatch.push((await stage.client.send(jobs.map(eventOf))).at(-1)!);
    }

    const startedAt = Date.now();
    await stage.add('router');
    for (const id of lastOfEachBatch) await stage.install.api.recordWhen(id, hasSucceeded, EVENT_LIMIT_MS);
    await until('the last writes', () => unwritten.size === 0, EVENT_LIMIT_MS);
    const seconds = rounded((Date.now() - startedAt) / 1000);
    await sleep(2 * SAMPLE_MS);
    const peaks = stage.members.map((member): [Tier, number] => {
      const sizes = memoryOf(member).map(({ heap, external, rss }) => (collect ? heap + external : rss));
      return [member.tier, rounded(Math.max(...sizes) / MB)];
    });
    return { seconds, peakMb: new Map(peaks) };
  });
}

const hasSucceeded = ({ status }: { status: string }): boolean => status === 'succeeded';
