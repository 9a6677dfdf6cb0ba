// Each kind of query of shared memory, beside a week of entries.
import { percentile } from '../stats.js';
import { namesOf } from '../load/entries.js';
import type { Run } from '../meter.js';
import { fail } from '../report.js';
import { tenfold, type Case, type Stage } from './case.js';

const LIMIT_MS = 50;

type Names = ReturnType<typeof namesOf>;

/** Each query, about the entry with these names, and whether it finds anything. */
const QUERIES: Record<string, [path: (names: Names) => string, finds: boolean]> = {
  target: [({ target }) => `entries?target=${target}`, true],
  action: [({ action }) => `entries?action=${action}`, true],
  agent: [({ agent }) => `entries?agent=${agent}`, true],
  event: [({ eventId }) => `entries?eventId=${eventId}`, true],
  'common agent and action that never meet': [
    ({ agent, otherAction }) => `entries?agent=${agent}&action=${otherAction}`,
    false,
  ],
  'failed before, by action': [({ action }) => `failures?action=${action}`, true],
  'failed before, by action and target': [({ action }) => `failures?action=${action}&target=busy`, true],
  chain: [({ eventId }) => `chains/${eventId}`, true],
};

async function measure({ reach, meter, size, added, items }: Stage): Promise<Record<string, Run>> {
  await reach.ask('seedMemory', [size - added, size]);
  const runs: Record<string, Run> = {};
  for (const [name, [pathOf, finds]] of Object.entries(QUERIES)) {
    const latenciesMs: number[] = [];
    const run = await meter.time(async () => {
      for (let index = 0; index < items; index++) {
        const path = pathOf(namesOf((index * 104_729) % size));
        const startedAt = performance.now();
        const { status, text } = await reach.install.api.get(`/v1/memory/${path}`);
        latenciesMs.push(performance.now() - startedAt);
        if (status !== 200 || text.includes('"entryId"') !== finds)
          throw new Error(`${path} answered ${status} ${text.slice(0, 300)}`);
      }
      return [items, meter.read()];
    });
    const p99Ms = percentile(latenciesMs, 99);
    if (p99Ms > LIMIT_MS)
      fail(`memory by ${name} at ${size}`, new Error(`p99 is ${Math.round(p99Ms)} ms, over ${LIMIT_MS}.`));
    runs[name] = { ...run, p99Ms };
  }
  return runs;
}

export const MEMORY: Record<string, Case> = {
  memory: { unit: 'entries', sizes: tenfold(100_000), items: 500, measure },
};
