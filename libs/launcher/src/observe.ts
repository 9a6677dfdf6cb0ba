import { TOPICS } from '#flows';
import type { Ledger } from '#ledger';
import type { Health, Platform } from '#platform';
import { Loop } from '#support';
import { backlogSeries, figuresOf, growth, openTracer, SAMPLED, type Figures } from '#telemetry';

const REPORT_EVERY_MS = 2000;
/** Just under the finest step, so that each step has a sample. */
const SAMPLE_EVERY_MS = 9000;
/** An empty backlog is taken to stay so for this long, unless an event comes or ends. */
const IDLE_LOOK_MS = 60_000;
/** However often it is scraped, a process asks the servers once in this time. */
const FRESH_MS = 1000;

/** Feeds traces, `/metrics` and `/v1/stats`. Returns the way to stop, which must be taken before the bus closes. */
export async function observe(
  platform: Platform,
  health: Health,
  ledger: Ledger | undefined,
  tiers: readonly string[],
): Promise<() => Promise<void>> {
  platform.tracer = await openTracer(tiers);
  const { counts } = platform;
  // A series that starts at zero shows its first error as a rise.
  for (const agent of platform.localAgents) counts.agent(agent);
  if (tiers.includes('tool-proxy')) for (const { toolId } of platform.project.tools) counts.tool(toolId);

  const report = reporter(platform);
  const timer = setInterval(() => platform.bus.available && report(), REPORT_EVERY_MS).unref();
  const surveys = tiers.includes('gateway') || tiers.includes('router');
  const sampler = surveys ? await surveying(platform, health, ledger!) : undefined;
  if (tiers.includes('router')) sampler!.start();
  return async () => {
    clearInterval(timer);
    report();
    await Promise.all([sampler?.stop(), platform.tracer?.close()]);
  };
}

/** Counts go to a router over the bus, since a host has no ledger. An idle process sends nothing. */
function reporter(platform: Platform): () => void {
  let reported: Figures = {};
  return () => {
    const now = figuresOf(platform.counts);
    const figures = growth(reported, now);
    reported = now;
    if (figures) platform.hint({ topic: TOPICS.stats, message: JSON.stringify({ atMs: Date.now(), figures }) });
  };
}

/** Adds the installation's gauges to this process's metrics, and returns a loop that stores the backlog. */
async function surveying(platform: Platform, health: Health, ledger: Ledger): Promise<Loop> {
  const [{ storeStats }, { survey, surveyMetrics }] = await Promise.all([import('#ledger'), import('./survey.js')]);
  let latest: ReturnType<typeof survey> | undefined;
  const look = (): ReturnType<typeof survey> =>
    (latest ??= survey(platform, ledger).finally(() => setTimeout(() => (latest = undefined), FRESH_MS).unref()));
  health.sharedMetrics = async () => surveyMetrics(await look());
  let counted: Figures = {};
  let restsUntil = 0;
  return new Loop('sample the backlog', async () => {
    const figures: Figures = { [SAMPLED]: 1 };
    const now = figuresOf(platform.counts);
    if (growth(counted, now) || performance.now() > restsUntil) {
      const { backlog, stored } = await look();
      if (!backlog || !stored) return FRESH_MS;
      const waiting = backlog.filter(({ agent, messages }) => agent && messages > 0);
      for (const { agent, messages } of waiting) figures[backlogSeries('agent', agent)] = messages;
      const awaited = stored.heldForTools.filter(([, held]) => held > 0);
      for (const [tool, held] of awaited) figures[backlogSeries('tool', tool)] = held;
      counted = now;
      restsUntil = waiting.length + awaited.length > 0 ? 0 : performance.now() + IDLE_LOOK_MS;
    }
    await storeStats(ledger.db, [{ atMs: Date.now(), figures }], 'max');
    return SAMPLE_EVERY_MS;
  });
}
