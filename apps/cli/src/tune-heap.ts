import { setFlagsFromString } from 'node:v8';

/**
 * Nearly everything here lives for a few milliseconds. V8 takes a burst of such objects for long-lived ones and from then
 * on makes them in the old generation, and its helper threads cost more than they save on so little live data. It reads
 * these flags at each collection, so they can be set after start. Not for a program that only embeds the platform.
 */
export function tuneHeap(isOneTier: boolean): void {
  // A tier of its own is sized to a memory limit. Several share one thread, which has no time to spare for collecting.
  const growth = `--heap-growing-percent=${isOneTier ? 40 : 130}`;
  for (const flag of ['--no-allocation-site-pretenuring', '--no-parallel-scavenge', growth]) setFlagsFromString(flag);
}
