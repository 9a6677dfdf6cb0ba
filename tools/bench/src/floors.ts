import { isOurs, type SystemName, type Workload } from './systems/system.js';
import type { Result } from './trial.js';

export interface Floor {
  name: string;
  value: number;
  bound: 'at least' | 'at most';
  limit: number;
  met: boolean;
}

const TIERS = ['gateway', 'router', 'executor-host', 'tool-proxy'];

export function fastestPeer(results: readonly Result[], workload: Workload): Result | undefined {
  return results
    .filter((result) => result.workload === workload && !isOurs(result.system))
    .sort((a, b) => b.eventsPerSec - a.eventsPerSec)[0];
}

/** The floors that these results can judge. One whose figures were not measured is left out. */
export function floorsOf(results: readonly Result[]): Floor[] {
  const floors: Floor[] = [];
  const add = (name: string, value: number | undefined, bound: Floor['bound'], limit: number | undefined): void => {
    if (value === undefined || limit === undefined) return;
    floors.push({ name, value, bound, limit, met: bound === 'at least' ? value >= limit : value <= limit });
  };
  const find = (system: SystemName, workload: Workload): Result | undefined =>
    results.find((result) => result.system === system && result.workload === workload);
  const ratio = (system: SystemName, workload: Workload, peerName: SystemName | undefined, limit: number): void => {
    const [ours, peer] = [find(system, workload), peerName ? find(peerName, workload) : fastestPeer(results, workload)];
    if (ours && peer)
      add(`${workload}: ${system} / ${peer.system}`, ours.eventsPerSec / peer.eventsPerSec, 'at least', limit);
  };
  ratio('reach', 'route', 'pg-boss', 1);
  ratio('reach-embedded', 'route', 'pg-boss', 1.5);
  ratio('reach', 'tool', 'restate', 3);
  ratio('reach', 'tool', 'bullmq', 1);
  ratio('reach', 'bulk', undefined, 2);
  ratio('reach', 'source', undefined, 2);

  // A system that fell behind has no latency. NaN meets no floor, and Infinity is a limit that any figure meets.
  const route = find('reach', 'route');
  for (const [figure, name] of [
    ['p50Ms', 'restate'],
    ['p99Ms', 'bullmq'],
  ] as const) {
    const peer = find(name, 'route');
    if (route && peer)
      add(`route: ${figure} against ${name}`, route[figure] ?? NaN, 'at most', peer[figure] ?? Infinity);
  }
  add('tool call at 200 events/s: p50Ms', find('reach', 'tool')?.callP50Ms, 'at most', 5);
  const loads = results.filter(({ system }) => system === 'reach');
  for (const tier of loads.length > 0 ? TIERS : [])
    add(`${tier}: MB at full load`, Math.max(...loads.map((load) => load.pssMbByProcess[tier]!)), 'at most', 200);
  for (const tier of TIERS) add(`${tier}: % of a core when idle`, route?.idlePercentByProcess?.[tier], 'at most', 1);
  add('embedded restart to ready: ms', find('reach-embedded', 'route')?.restartMs, 'at most', 2000);
  return floors;
}
