import { mkdirSync, readFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { resolve } from 'node:path';
import type { Reach } from './systems/reach.js';

const TOP = 15;
const FOLDER = 'profiles';

/** Microseconds by function, most first. Time spent waiting is left out. */
export function selfTimes({ nodes, samples = [], timeDeltas = [] }: Profiler.Profile): [string, number][] {
  const labels = new Map(
    nodes.map(({ id, callFrame: { functionName, url, lineNumber } }) => {
      const place = url && ` ${url.replace(/.*\/(node_modules|dist)\//, '')}:${lineNumber + 1}`;
      return [id, (functionName || '(anonymous)') + place];
    }),
  );
  const times = new Map<string, number>();
  samples.forEach((id, index) => {
    const label = labels.get(id)!;
    if (label !== '(idle)') times.set(label, (times.get(label) ?? 0) + (timeDeltas[index + 1] ?? 0));
  });
  return [...times].sort((a, b) => b[1] - a[1]);
}

function printTop(file: string): void {
  const times = selfTimes(JSON.parse(readFileSync(file, 'utf8')) as Profiler.Profile);
  const busyUs = times.reduce((sum, [, us]) => sum + us, 0);
  console.error(`\n${file}: busy for ${Math.round(busyUs / 1000)} ms`);
  for (const [label, us] of times.slice(0, TOP))
    console.error(`${((100 * us) / busyUs).toFixed(1).padStart(6)}%  ${label}`);
}

/** Profiles every thread of our processes during `work`. */
export async function profiled<T>(reach: Reach, name: string, work: () => Promise<T>): Promise<T> {
  const replicas = reach.install.live();
  for (const replica of replicas) await reach.ask('startProfile', [], replica);
  const result = await work();
  mkdirSync(FOLDER, { recursive: true });
  for (const replica of replicas) {
    const nth = reach.install.live(replica.tier).indexOf(replica);
    const prefix = resolve(FOLDER, [name, replica.tier, nth].filter(Boolean).join('.'));
    (await reach.ask('stopProfile', [prefix], replica)).forEach(printTop);
  }
  return result;
}
