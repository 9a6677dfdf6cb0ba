import { createServer, type Server } from 'node:http';
import { SetupError } from '#support';
import { countMetrics, exposition, gauge, METRICS_TYPE, processMetrics, type Metric } from '#telemetry';
import type { Platform, Tier } from './platform.js';

export interface Probe {
  failure?: { code: string; detail: string };
  checks: Record<string, boolean>;
}

/** The state of a whole process, whichever tiers it runs. */
export class Health {
  stopping = false;
  /** Those of the whole installation, where this process can read them. */
  sharedMetrics?: () => Promise<Metric[]>;
  private readonly tiers: Map<string, Tier | undefined>;

  constructor(
    private readonly platform: Platform,
    tierNames: readonly string[],
    private readonly ledger: { readonly available: boolean; readonly unusable: boolean } | undefined,
  ) {
    this.tiers = new Map(tierNames.map((name) => [name, undefined]));
  }

  started(name: string, tier: Tier): void {
    this.tiers.set(name, tier);
  }

  async metrics(): Promise<string> {
    const checks = Object.entries(this.probe('/readyz').checks);
    return exposition([
      gauge(
        'reach_check_up',
        'The checks of /readyz.',
        checks.map(([check, passes]) => [{ check }, Number(passes)]),
      ),
      ...countMetrics(this.platform.counts),
      ...processMetrics(),
      ...((await this.sharedMetrics?.()) ?? []),
    ]);
  }

  /** Redis and the ledger are reported but fail neither probe, since work goes on without them. */
  probe(path: '/healthz' | '/readyz'): Probe {
    const { bus, hot, inbox } = this.platform;
    const tiers = [...this.tiers];
    const needed: [string, boolean][] =
      path === '/healthz'
        ? [
            ['inbox', inbox.subscription.alive],
            ...tiers.map(([name, tier]): [string, boolean] => [name, this.stopping || (tier?.alive ?? true)]),
          ]
        : [
            ['running', !this.stopping],
            ['bus', bus.available && inbox.subscription.ready],
            ...tiers.map(([name, tier]): [string, boolean] => [name, tier?.ready ?? false]),
          ];
    // Or a rollback past a migration would replace working replicas with ones that will never have a ledger.
    if (path === '/readyz' && this.ledger?.unusable) needed.push(['ledger', false]);
    const checks = {
      ...Object.fromEntries(needed),
      hotState: hot.available,
      ...(this.ledger && { ledger: this.ledger.available }),
    };
    const failing = needed.flatMap(([name, passes]) => (passes ? [] : name)).join(', ');
    if (!failing) return { checks };
    return {
      checks,
      failure:
        path === '/healthz'
          ? { code: 'NOT_ALIVE', detail: `Stopped for good: ${failing}.` }
          : { code: 'NOT_READY', detail: `Not ready: ${failing}.` },
    };
  }
}

/** The probes of a process that has no gateway to serve them. */
export async function serveHealth(health: Health, host: string, port: number): Promise<Server> {
  const server = createServer((request, response) => {
    const path = request.url!.split('?')[0];
    if (path === '/metrics')
      return void health.metrics().then((text) => response.writeHead(200, { 'content-type': METRICS_TYPE }).end(text));
    const { failure, checks } =
      path === '/healthz' || path === '/readyz'
        ? health.probe(path)
        : { failure: { code: 'NOT_FOUND', detail: 'This process has no gateway.' }, checks: undefined };
    const status = !failure ? 200 : checks ? 503 : 404;
    response.writeHead(status, { 'content-type': failure ? 'application/problem+json' : 'application/json' });
    response.end(
      JSON.stringify(failure ? { type: 'about:blank', status, ...failure, checks } : { status: 'ok', checks }),
    );
  });
  await new Promise<void>((resolve, reject) =>
    server.once('error', (error) => reject(listenFailure(error, host, port))).listen(port, host, resolve),
  );
  return server;
}

export function listenFailure(error: unknown, host: string, port: number): Error {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (syscall !== 'listen' && syscall !== 'getaddrinfo') return error as Error;
  const cause = code === 'EADDRINUSE' ? 'it is in use' : code;
  return new SetupError(
    `Cannot listen on ${host}:${port}: ${cause}. Choose another with --port, REACH_PORT or REACH_HOST.`,
  );
}
