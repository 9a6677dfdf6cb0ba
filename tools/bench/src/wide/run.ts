import { onFreshGround, SERVERS } from '../ground.js';
import { httpFeed } from '../load/feeds.js';
import { Sender } from '../load/sender.js';
import { Meter, serverProcesses, type Run } from '../meter.js';
import { profiled } from '../profile.js';
import { total, type ByProcess } from '../stats.js';
import { Reach } from '../systems/reach.js';
import type { SystemName } from '../systems/system.js';
import type { Plan } from '../trial.js';
import type { Case, Stage } from './case.js';
import { DOORS } from './doors.js';
import { MEMORY } from './memory.js';
import { SHAPES } from './shapes.js';
import { STORES } from './stores.js';
import { TOOLS } from './tools.js';
import { TRIGGERS } from './triggers.js';

export const CASES: Record<string, Case> = { ...SHAPES, ...TOOLS, ...STORES, ...MEMORY, ...DOORS, ...TRIGGERS };

const MAX_WARM_UP_EVENTS = 50_000;

export interface WideResult {
  system: SystemName;
  case: string;
  size: number;
  unit: string;
  items: number;
  itemsPerSec: number;
  p99Ms?: number;
  cpuUsPerItem: number;
  cpuUsByProcess: ByProcess;
  pssMb: number;
  /** Cost per item over that at the first size, allowing for larger items or more hosts. 1 is linear. */
  timeGrowth?: number;
  cpuGrowth?: number;
}

const floodOnce: Case['measure'] = async ({ flood, items }) => ({ '': await flood(items) });

/** The sizes, one after another, on one new system. */
function runSizes(
  name: string,
  system: SystemName,
  plan: Plan,
  sizes: number[],
  scaled: (n: number) => number,
): Promise<WideResult[]> {
  const { needs, serve, setup = {}, attach, load, feed: feedOf, measure = floodOnce, items, unit } = CASES[name]!;
  const first = sizes[0]!;
  return onFreshGround({ ...SERVERS[system], ...needs }, async (ground, sink) => {
    const env = await serve?.(ground, sink);
    const reach = await Reach.start(system, ground, { ...(typeof setup === 'function' ? setup(first) : setup), env });
    const attached = await attach?.(reach, ground, first);
    const feed = (await feedOf?.(reach, ground, plan.connections)) ?? httpFeed(reach.door('one'), plan.connections);
    ground.defer(() => feed.close());
    const sender = new Sender(feed, sink, load?.(first) ?? {});
    const meter = new Meter(reach, sink, { ...reach.processes(), ...attached, ...serverProcesses(ground.infra.all) });
    const flood = (events: number): Promise<Run> => meter.flood(sender, { events });
    await meter.flood(sender, { seconds: plan.warmUpSeconds, events: scaled(MAX_WARM_UP_EVENTS) });

    const results: WideResult[] = [];
    for (const [index, size] of sizes.entries()) {
      sender.load = load?.(size) ?? {};
      const added = size - (sizes[index - 1] ?? 0);
      const stage: Stage = { reach, sink, meter, size, added, items: items ? scaled(items) : size, flood };
      const work = (): Promise<Record<string, Run>> => measure!(stage);
      const runs = await (plan.profile ? profiled(reach, `${system}.${name}.${size}`, work) : work());
      for (const [part, run] of Object.entries(runs)) {
        results.push({
          system,
          case: part ? `${name}: ${part}` : name,
          size,
          unit,
          items: run.items,
          itemsPerSec: run.perSec,
          p99Ms: run.p99Ms,
          cpuUsPerItem: total(run.cpuUsPerItem),
          cpuUsByProcess: run.cpuUsPerItem,
          pssMb: total(run.pssMb),
        });
      }
    }
    return results;
  });
}

export async function runCase(name: string, system: SystemName, plan: Plan, scale: number): Promise<WideResult[]> {
  const { sizes: listed, setup, countsProcesses, itemGrows } = CASES[name]!;
  const scaled = (count: number): number => Math.ceil(count * scale);
  const sizes = countsProcesses ? listed : listed.map((size) => (scaled(listed[0]!) * size) / listed[0]!);
  const results: WideResult[] = [];
  for (const together of typeof setup === 'function' ? sizes.map((size) => [size]) : [sizes])
    results.push(...(await runSizes(name, system, plan, together, scaled)));

  const parts = [...new Set(results.map((result) => result.case))];
  return parts.flatMap((part) => {
    const [usual, ...larger] = results.filter((result) => result.case === part) as [WideResult, ...WideResult[]];
    const grown = (one: WideResult): WideResult => {
      const factor = one.size / usual.size;
      const work = itemGrows ? factor : 1;
      const timeGrowth = (usual.itemsPerSec / one.itemsPerSec / work) * (countsProcesses ? factor : 1);
      return { ...one, timeGrowth, cpuGrowth: one.cpuUsPerItem / usual.cpuUsPerItem / work };
    };
    return [usual, ...larger.map(grown)];
  });
}
