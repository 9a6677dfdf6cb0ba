import { setFlagsFromString } from 'node:v8';

/**
 * Nearly everything here lives for a few milliseconds. V8 takes a burst of such objects for long-lived ones and from then
 * on makes them in the old generation, and its helper threads cost more than they save on so little live data. It reads
 * these flags at each collection, so they can be set after start. Not for a program that only embeds the platform.
 */
export function tuneHeap(): void {
  for (const flag of ['--no-allocation-site-pretenuring', '--no-parallel-scavenge', '--heap-growing-percent=45'])
    setFlagsFromString(flag);
}
