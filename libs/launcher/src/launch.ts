import { writeFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { readEnvironment, type Project } from '#config';
import { Health, Platform, serveHealth, type Tier } from '#platform';
import { poll, reportFailure, SetupError } from '#support';
import { adminKeyOf } from './admin-key.js';
import type { AgentChoice } from './agents.js';
import { followChanges } from './follow.js';
import { hiddenVariables } from './hidden-variables.js';
import { observe } from './observe.js';
import { openPorts } from './ports.js';

/** In the order in which they stop: each needs those after it to finish its work. */
export const TIERS = ['gateway', 'executor-host', 'tool-proxy', 'router'] as const;
export type TierName = (typeof TIERS)[number];

export interface LaunchOptions {
  project: Project;
  tiers: readonly TierName[];
  env: NodeJS.ProcessEnv;
  port?: number | string;
  data?: string;
  agents?: AgentChoice;
  /** Told after each reload which variables executors may not see. */
  hide?(names: string[]): void;
}

export interface Launched {
  /** The gateway, or else the probes. */
  url: string;
  /** Set with a gateway. */
  apiKey?: string;
  embedded: boolean;
  /** True once every tier can work; false if the process was stopped first. Rejects if a tier cannot start. */
  ready: Promise<boolean>;
  /** Drains. Once `hurry` aborts, runs still going are handed back. */
  stop(hurry?: AbortSignal): Promise<void>;
}

/** Starts tiers in this process. It resolves once the process listens, whether or not the servers are there yet. */
export async function launch({
  project,
  tiers: names,
  env,
  port,
  data,
  agents: choice = {},
  hide,
}: LaunchOptions): Promise<Launched> {
  const environment = readEnvironment(env, { dir: project.dir, data, port });
  const embedded = !environment.servers;
  if (embedded && TIERS.some((name) => !names.includes(name))) {
    throw new SetupError(
      'Separate tiers talk over Kafka: set REACH_KAFKA_BROKERS, REACH_REDIS_URL and REACH_DATABASE_URL, or run all four in one process.',
    );
  }
  const closers: (() => Promise<unknown>)[] = [];
  const closing = new AbortController();
  const close = async (): Promise<void> => {
    closing.abort();
    for (const closer of closers.splice(0).reverse())
      await closer().catch((error: unknown) => reportFailure('close', error));
  };

  try {
    const loading = names.includes('executor-host')
      ? import('./agents.js').then(({ loadAgents }) => loadAgents(project, env, choice))
      : undefined;
    const opening = openPorts(environment, project.settings, names, (closer) => closers.push(closer));
    const [loaded] = await Promise.allSettled([loading, opening, names.includes('gateway') && import('#apps/gateway')]);
    const runners = new Set(loaded.status === 'fulfilled' ? loaded.value?.map((agent) => agent.runner) : []);
    for (const runner of runners) closers.push(() => runner.close());
    const [agents = [], { bus, hot, db }] = await Promise.all([loading, opening]);

    const hasAddresses = names.includes('gateway') || names.includes('executor-host');
    const platform = new Platform(project, environment, bus, hot, closing.signal, hasAddresses);
    for (const { info } of agents) platform.localAgents.add(info.name);
    platform.executors.push(...agents.map(({ info }) => info));
    platform.onReload((reloaded) => {
      for (const holder of [...runners, { hide }]) holder.hide?.(hiddenVariables(reloaded));
    });
    const ledger = db && new (await import('#ledger')).Ledger(db, bus, environment.signingKey, closing.signal);
    const follower = await followChanges(platform, ledger, names, (closer) => closers.push(closer));
    const health = new Health(platform, names, db);
    closers.push(await observe(platform, health, ledger, names));
    const tiers = new Map<TierName, Tier>();
    const run = (name: TierName, tier: Tier): void => {
      tiers.set(name, tier);
      health.started(name, tier);
    };

    let listeningOn: number;
    const apiKey = names.includes('gateway') ? adminKeyOf(environment) : undefined;
    if (apiKey) {
      const gateway = await (await import('#apps/gateway')).startGateway(platform, ledger!, health, apiKey, env);
      tiers.set('gateway', gateway);
      listeningOn = gateway.port;
      void follower!.started.then(() => health.started('gateway', gateway));
    } else {
      // Four tiers on one machine should not have to be told four ports.
      const server = await serveHealth(
        health,
        environment.host,
        port === undefined && !env.REACH_PORT ? 0 : environment.port,
      );
      closers.push(async () => server.close().closeAllConnections());
      listeningOn = (server.address() as AddressInfo).port;
    }
    const url = urlOf(environment.host, listeningOn);
    if (embedded) writeFileSync(join(environment.dataDir, 'gateway.url'), `${url}\n`);

    const starting = (async () => {
      if (names.includes('tool-proxy'))
        run('tool-proxy', await (await import('#apps/tool-proxy')).startToolProxy(platform, ledger!, env));
      if (names.includes('executor-host'))
        run('executor-host', await (await import('#apps/executor-host')).startExecutorHost(platform, agents));
      if (names.includes('router')) {
        await follower!.decided();
        run('router', await (await import('#apps/router')).startRouter(platform, ledger!));
      }
    })();
    const ready = starting.then(
      async () => (await poll(Infinity, () => !health.probe('/readyz').failure || undefined, closing.signal)) ?? false,
      (error: unknown) => (closing.signal.aborted ? false : Promise.reject(error)),
    );

    let stopped: Promise<void> | undefined;
    const stop = async (hurry: AbortSignal): Promise<void> => {
      health.stopping = true;
      if (ledger?.hasKeys ?? true) await starting.catch(() => undefined);
      for (const name of TIERS)
        await tiers
          .get(name)
          ?.stop(hurry)
          .catch((error: unknown) => reportFailure(`stop the ${name}`, error));
      await close();
    };
    return { url, apiKey, embedded, ready, stop: (hurry = new AbortController().signal) => (stopped ??= stop(hurry)) };
  } catch (error) {
    await close();
    throw error;
  }
}

function urlOf(host: string, port: number): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}
