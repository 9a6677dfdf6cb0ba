import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Downstream, Install, ROOT, until, type InstallOptions, type Mode } from '#dev/rig';

const route = (routeId: string, targets: (string | object)[], rest: object = {}) => ({
  routeId,
  matchWhen: { eventType: routeId },
  targets: targets.map((target) => (typeof target === 'string' ? { agent: target } : target)),
  ...rest,
});
const once = { retry: { maxAttempts: 1 } };
const quick = { retry: { backoffBaseMs: 5 } };

const routes = [
  route('plain', ['first']),
  route('once', ['first'], once),
  route(
    'stages',
    [
      { agent: 'third', order: 2 },
      { agent: 'first', order: 1 },
      { agent: 'second', order: 1 },
    ],
    once,
  ),
  route('async', [
    { agent: 'first', order: 1, mode: 'async' },
    { agent: 'second', order: 2 },
  ]),
  route('ignored', []),
  route('audit', ['second'], {
    matchWhen: { eventType: 'order', payload: { total: { $gte: 100 } } },
    priority: 9,
    continue: true,
  }),
  route('order', ['first']),
  route('any-order', ['third'], { matchWhen: { eventType: { $prefix: 'order' } }, priority: -1 }),
  route('spanning', ['first'], { matchWhen: { eventType: ['span.a', 'span.b'] }, deduplicate: { scope: 'route' } }),
  route('undeduplicated', ['writer'], { deduplicate: { enabled: false } }),
  route('brief', ['writer'], { deduplicate: { ttlSec: 1 } }),
  route('brief-narrow', ['narrow'], { deduplicate: { ttlSec: 1 } }),
  route('queued-payment', ['narrow'], { matchWhen: { eventType: 'PAID', source: 'busy' } }),
  route('elsewhere', ['elsewhere']),
  route('impatient', ['absent'], { budget: { maxWaitMs: 200 } }),
  route('L0', ['first'], { level: 'L0', ...quick }),
  route('L1', ['first']),
  route('L2', ['first'], { level: 'L2' }),
  route('pager', ['second'], {
    matchWhen: {
      source: 'reach',
      eventType: 'EVENT_NEEDS_ATTENTION',
      payload: { eventType: ['L0', 'EVENT_NEEDS_ATTENTION'] },
    },
    level: 'L0',
    ...once,
  }),
  route('slow', ['first'], { timeoutMs: 300, retry: { maxAttempts: 2, backoffBaseMs: 5 } }),
  route('write', ['writer'], quick),
  route(
    'write-then',
    [
      { agent: 'second', order: 1 },
      { agent: 'writer', order: 2 },
    ],
    once,
  ),
  route('narrow', ['narrow'], { retry: { maxAttempts: 2, backoffBaseMs: 60_000 } }),
  route('reserved', ['reserved']),
  route('paced', ['paced']),
  route('ordered', ['first'], { retry: { maxAttempts: 2, backoffBaseMs: 100 } }),
  route('ordered-stages', [
    { agent: 'first', order: 1 },
    { agent: 'second', order: 2 },
  ]),
  route('debounced', ['first'], { debounce: { ms: 4000, key: '${payload.doc}' } }),
  route('tenants', ['first'], { concurrency: { key: '${payload.tenant}', limit: 2 } }),
  route('scripted', ['scripted'], quick),
  route('single', ['single'], { timeoutMs: 4000, ...once }),
  route('risky', ['risky'], { timeoutMs: 400, retry: { maxAttempts: 2, backoffBaseMs: 5 } }),
  route('crashing', ['risky'], { retry: { maxAttempts: 2, backoffBaseMs: 5 } }),
  route('innocent', ['risky'], { timeoutMs: 20_000, ...once }),
];

const http = (toolId: string, rest: object = {}) => ({
  toolId,
  type: 'http',
  endpoint: `\${env.SERVICE_URL}/${toolId}`,
  timeoutMs: 5000,
  ...rest,
});
const tools = [http('write'), http('safe-write', { idempotency: 'header' }), http('echo')];

export const settings = {
  partitions: 2,
  leaseMs: 3000,
  maxRetryAfterMs: 1500,
  executorThreads: 3,
  limits: { batchEvents: 2000 },
  agents: {
    elsewhere: { remote: true },
    absent: { remote: true },
    reserved: { reservedHigh: 1, shedLowAfterMs: 300 },
    paced: { rateLimitPerSec: 10 },
  },
};

/** An install of the test project, and the server that its executors and tools report to. */
export class Fixture {
  install!: Install;
  service!: Downstream;
  private readonly answers = new Map<string, (body) => unknown>();
  private readonly releases: (() => void)[] = [];

  get api() {
    return this.install.api;
  }

  async create(mode: Mode, options: Partial<InstallOptions> = {}) {
    this.service = await Downstream.start();
    for (const path of ['/run', '/step'])
      this.service.on(path, async ({ body }) => ({
        body: (await this.answers.get(body.id ?? body.eventType)?.(body)) ?? {},
      }));
    const agents = readFileSync(join(ROOT, 'tests/core/project/executors/agents.ts'), 'utf8');
    const project = {
      'routes.json': { routes },
      'tools.json': { tools },
      'reach.config.json': settings,
      'executors/agents.ts': agents,
    };
    this.install = await Install.create({
      mode,
      project,
      env: { PROBE_URL: this.service.url, SERVICE_URL: this.service.url },
      ...options,
    });
  }

  async start(mode: Mode, options?: Partial<InstallOptions>) {
    await this.create(mode, options);
    await this.install.startAll();
  }

  async close() {
    await this.install.close();
    this.service.close();
  }

  /** So that a test that failed half-way does not take the next ones with it. */
  reset() {
    for (const release of this.releases.splice(0)) release();
    this.service.on('/write', undefined);
  }

  /** How executors are answered for the payload with this id. */
  on(id: string, answer: (body) => unknown) {
    this.answers.set(id, answer);
  }

  failOn(id: string, when: (body) => boolean = () => true, result: object = {}) {
    this.on(id, (body) => when(body) && { result: { success: false, error: 'it broke', ...result } });
  }

  /** Keeps executors waiting on this id until the returned function is called. */
  hold(id: string, when: (body) => boolean = () => true) {
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    this.releases.push(release);
    this.on(id, (body) => (when(body) ? released : undefined));
    return release;
  }

  hits(id: string, path = '/run') {
    return this.service.at(path).filter(({ body }) => body.id === id);
  }

  reached(id: string, times = 1, path = '/run') {
    return until(`${times} of ${id} at ${path}`, () => this.hits(id, path).length >= times);
  }
}
