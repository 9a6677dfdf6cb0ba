import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openBus, type Bus } from '#bus';
import type { Environment, Settings } from '#config';
import { lockFolder, openDatabase, openHotState, type Database, type HotState } from '#state';
import { messageOf, SetupError } from '#support';

export interface Ports {
  bus: Bus;
  hot: HotState;
  /** Unset where the process runs only the executor-host. */
  db?: Database;
}

/** Opens the three ports on the servers or in the data folder. Each registers how it is closed. */
export async function openPorts(
  { servers, namespace, dataDir }: Environment,
  { partitions, maxClaims }: Settings,
  tiers: readonly string[],
  onClose: (close: () => Promise<unknown>) => void,
): Promise<Ports> {
  const needsLedger = tiers.some((tier) => tier !== 'executor-host');
  if (servers && needsLedger && !servers.databaseUrl)
    throw new SetupError('Set REACH_DATABASE_URL: every tier but the executor-host needs it.');
  if (!servers) {
    try {
      mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new SetupError(`Cannot create the data folder; choose another with --data. ${messageOf(error)}`);
    }
    onClose(await lockFolder(dataDir));
  }
  const opened = async <T extends { close(): Promise<void> }>(opening: Promise<T>): Promise<T> => {
    const port = await opening;
    onClose(() => port.close());
    return port;
  };
  const openLedger = async (): Promise<Database> => {
    const { MIGRATIONS: migrations } = await import('#ledger');
    return openDatabase(
      servers
        ? { kind: 'postgres', url: servers.databaseUrl!, tls: servers.databaseTls, namespace, migrations }
        : { kind: 'embedded', dir: join(dataDir, 'ledger'), migrations },
    );
  };
  const role = tiers.includes('tool-proxy') ? 'tool-proxy' : tiers[0]!;
  const opening = [
    needsLedger ? opened(openLedger()) : undefined,
    opened(
      openHotState(
        servers
          ? {
              kind: 'redis',
              url: servers.redisUrl,
              tls: servers.redisTls,
              sentinels: servers.redisSentinels,
              cluster: servers.redisCluster,
              namespace,
              role,
              maxClaims,
            }
          : { kind: 'memory', maxClaims },
      ),
    ),
    opened(
      openBus(
        servers
          ? {
              kind: 'kafka',
              brokers: servers.kafkaBrokers,
              tls: servers.kafkaTls,
              sasl: servers.kafkaSasl,
              namespace,
              partitions,
            }
          : { kind: 'disk', dir: join(dataDir, 'log') },
      ),
    ),
  ] as const;
  // If one fails, the others must have registered before everything is closed.
  await Promise.allSettled(opening);
  const [db, hot, bus] = await Promise.all(opening);
  return { bus, hot, db };
}
