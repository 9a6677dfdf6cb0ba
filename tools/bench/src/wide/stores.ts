// Work beside a ledger that already holds much, and the command line.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { reach as runReach, until, writeProject } from '#dev/rig';
import { DAY_MS } from '#ledger';
import type { Sample } from '../inside/records.js';
import { EVENT_TYPE } from '../load/events.js';
import { BULK_SIZE } from '../load/feeds.js';
import { STALL_MS } from '../load/sender.js';
import { Meter, type Run } from '../meter.js';
import { fail } from '../report.js';
import { projectOf, routeTo } from '../systems/reach.js';
import { tenfold, times, type Case, type Stage } from './case.js';

/** A query that scans is not repeated for longer than this. */
const REPEAT_FOR_MS = 5000;

/** One at a time, so that the time per item is a latency. */
function repeat(meter: Meter, count: number, once: (index: number) => Promise<void>): Promise<Run> {
  return meter.time(async () => {
    const endsAt = performance.now() + REPEAT_FOR_MS;
    let done = 0;
    while (done < count && performance.now() < endsAt) await once(done++);
    return [done, meter.read()];
  });
}

/** Each query, and whether it finds anything. */
const QUERIES: Record<string, [path: (sample: Sample) => string, finds: boolean]> = {
  id: [({ id }) => `/${id}`, true],
  bizKey: [({ key }) => `?bizKey=${key}`, true],
  correlationId: [({ key }) => `?correlationId=${key}`, true],
  page: [({ id }) => `?cursor=${id}z`, true],
  newest: [() => '', true],
  'common agent': [({ id }) => `?agent=agent&cursor=${id}z`, true],
  'rare status': [() => '?status=dropped', false],
  'rare agent': [() => '?agent=rare', false],
  'rare eventType': [() => '?eventType=RARE', false],
  'rare routeId': [() => '?routeId=rare', false],
};

async function query({ reach, meter, size, added, items, flood }: Stage): Promise<Record<string, Run>> {
  // Whole, the second size would take 200 GB.
  const samples = await reach.ask('seed', ['succeeded', added, added < size]);
  const runs: Record<string, Run> = {};
  for (const [name, [pathOf, finds]] of Object.entries(QUERIES)) {
    // A query that times out should not cost the others their seeding.
    try {
      runs[name] = await repeat(meter, items, async (index) => {
        const { status, text } = await reach.install.api.get(`/v1/events${pathOf(samples[index % samples.length]!)}`);
        if (status !== 200 || text.includes('"succeeded"') !== finds)
          throw new Error(`It answered ${status} ${text.slice(0, 300)}`);
      });
    } catch (error) {
      fail(`archive by ${name} at ${size}`, error);
    }
  }
  return { ...runs, 'new events': await flood(50 * items) };
}

export const STORES: Record<string, Case> = {
  archive: { unit: 'archived', sizes: tenfold(10_000_000), items: 1000, measure: query },
  // The events that are timed are delayed too, so that each is parked and woken among the others.
  parked: {
    unit: 'parked',
    sizes: tenfold(1_000_000),
    items: 20_000,
    load: () => ({ vary: () => ({ head: { deliverAt: Date.now() + 500 } }), ahead: 5000 }),
    async measure({ reach, meter, added, items, flood }) {
      const { api } = reach.install;
      const model = await api.send({ eventType: EVENT_TYPE, deliverAt: Date.now() + DAY_MS });
      await until('a parked event', () => reach.ask('count', [{ eventIds: [model], statuses: ['waiting'] }]));
      await reach.ask('seed', ['waiting', added]);
      const list = await repeat(meter, 100, async () => {
        const { status, text } = await api.get('/v1/events?status=waiting');
        if (status !== 200) throw new Error(text);
      });
      return { list, 'new events': await flood(items) };
    },
  },
  replay: {
    unit: 'dead letters',
    sizes: tenfold(10_000),
    async measure({ reach, sink, meter, size }) {
      const { api } = reach.install;
      const before = sink.handled;
      for (let left = size; left > 0; left -= BULK_SIZE)
        await api.sendAll(
          times(Math.min(left, BULK_SIZE), () => ({
            eventType: EVENT_TYPE,
            bizKey: randomUUID(),
            payload: { diesOnce: true },
          })),
        );
      const allDead = async (): Promise<boolean> => (await reach.ask('count', [{ statuses: ['dead'] }])) === size;
      await until('the dead letters', allDead, STALL_MS + 10 * size);
      const run = await meter.time(async () => {
        const { status, text } = await api.post('/v1/dead-letters/replay', { filter: {} });
        if (status !== 202) throw new Error(text);
        return [size, await meter.settle(before + size, {})];
      });
      return { '': run };
    },
  },
  cli: {
    unit: 'routes',
    sizes: tenfold(100),
    async measure({ reach, sink, size }) {
      const dir = writeProject(projectOf({ routes: times(size, (n) => routeTo('agent', `T${n}`)) }));
      const { url, key } = reach.install.api;
      // Only the time is of interest, and no server's CPU.
      const meter = new Meter(reach, sink, {});
      const commands = { '--help': [], check: ['--dir', dir], agents: [] };
      const runs: Record<string, Run> = {};
      for (const [name, args] of Object.entries(commands)) {
        runs[name] = await repeat(meter, 10, async () => {
          const { code, stderr } = await runReach([name, ...args], { env: { REACH_URL: url, REACH_API_KEY: key } });
          if (code !== 0) throw new Error(`reach ${name} failed: ${stderr}`);
        });
      }
      rmSync(dir, { recursive: true });
      return runs;
    },
  },
};
