import { randomInt } from 'node:crypto';
import { isIP } from 'node:net';
import { unescape } from 'node:querystring';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisServer } from '../hot-port.js';

/** A silent Sentinel must leave time to ask the next. */
const SENTINEL_MS = 1000;
const COMMON = { enableReadyCheck: false, disableClientInfo: true, disconnectTimeout: 0, protocol: 2 } as const;
const ONE_TRY = { lazyConnect: true, enableOfflineQueue: false };

function endpointOf({ hostname, port }: URL): { host: string; port: number } {
  return { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 6379) };
}

/** From a random one on, so that the same dead server is not always asked first. */
function endpointsOf(addresses: readonly string[]): { host: string; port: number }[] {
  const first = randomInt(addresses.length);
  return [...addresses.slice(first), ...addresses.slice(0, first)].map((one) => endpointOf(new URL(`redis://${one}`)));
}

/** A client that has not connected yet, and will not reconnect. */
export function redisClient({ url, tls: certificates, sentinels, cluster }: RedisServer): Redis | Cluster {
  const parsed = new URL(url);
  const tls = parsed.protocol === 'rediss:' ? { ...certificates } : undefined;
  const options: RedisOptions = { ...COMMON, ...ONE_TRY, retryStrategy: () => null };
  const { host, port } = endpointOf(parsed);
  if (cluster) {
    const [username, password] = [parsed.username, parsed.password].map((part) => unescape(part));
    return new Cluster([{ host, port }, ...endpointsOf(cluster)], {
      ...ONE_TRY,
      enableReadyCheck: false,
      clusterRetryStrategy: () => null,
      // A certificate is checked against the name, which ioredis would replace with its address.
      dnsLookup: (name, answer) => answer(null, name),
      redisOptions: { ...COMMON, username, password, tls },
    });
  }
  if (!sentinels)
    return new Redis(url, { ...options, tls: tls && { servername: isIP(host) ? undefined : host, ...tls } });
  return new Redis(url, {
    ...options,
    tls,
    name: host,
    sentinels: endpointsOf(sentinels.addresses),
    sentinelUsername: sentinels.username,
    sentinelPassword: sentinels.password,
    sentinelTLS: tls,
    enableTLSForSentinelMode: tls !== undefined,
    sentinelRetryStrategy: () => null,
    updateSentinels: false,
    connectTimeout: SENTINEL_MS,
    sentinelCommandTimeout: SENTINEL_MS,
  });
}
