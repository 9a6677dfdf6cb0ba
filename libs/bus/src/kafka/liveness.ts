import type { Cluster } from './cluster.js';

const STUCK_MS = 60_000;

/** Whether something has kept failing for a minute during which Kafka itself answered. */
export function isStuck(cluster: Cluster, failingSince: number | undefined): boolean {
  if (failingSince === undefined || !cluster.available) return false;
  return Date.now() - Math.max(failingSince, cluster.availableSince) > STUCK_MS;
}
