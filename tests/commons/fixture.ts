import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Verdict } from '#commons';
import { Downstream, Install, until, type Api, type Mode } from '#dev/rig';
import { IdMaker } from '#events';
import { DAY_MS, MIGRATIONS, recordEntries } from '#ledger';
import { openDatabase } from '#state';
import { deferred, untilAvailable, type Deferred } from '#support';

const AGENTS = ['a', 'b', 'c', 'single', 'keeper', 'asker', 'diarist', 'far'];
const retry = { maxAttempts: 2, backoffBaseMs: 1 };
const PROJECT = {
  'reach.config.json': {
    partitions: 2,
    leaseMs: 3000,
    // A bid here asks the ledger, and the tests are about its answer, not about how soon it comes.
    team: { bidMs: 30_000 },
    mask: ['pin'],
    agents: { far: { remote: true } },
    resources: { disk: { capacity: 10 } },
  },
  'routes.json': {
    routes: [
      ...AGENTS.map((agent) => ({ routeId: agent, matchWhen: { eventType: agent }, targets: [{ agent }], retry })),
      { routeId: 'zip', matchWhen: { eventType: 'zip' }, targets: [{ capability: 'zip' }], retry: { maxAttempts: 1 } },
    ],
  },
  'executors/agents.js': readFileSync(join(__dirname, 'project/executors/agents.js'), 'utf8'),
};

export interface Visit {
  name: string;
  token: number;
  pid: number;
}

/** An install whose executors report each piece of work here, and stay in it until the test lets them go. */
export class Commons {
  install!: Install;
  api!: Api;
  downstream!: Downstream;
  readonly visits: Visit[] = [];
  /** Runs within each piece of work. */
  during: (visit: Visit) => Promise<object | void> | object | void = () => undefined;
  private readonly doors = new Map<string, Deferred<void>>();

  async start(mode: Mode): Promise<void> {
    this.downstream = await Downstream.start();
    this.downstream.on('/work', async ({ text }) => {
      const visit = JSON.parse(text) as Visit;
      this.visits.push(visit);
      await this.doors.get(visit.name)?.promise;
      return { body: (await this.during(visit)) ?? {} };
    });
    this.install = await Install.create({ mode, project: PROJECT, env: { DOWNSTREAM: this.downstream.url } });
    this.api = this.install.api;
    if (mode === 'embedded') return this.install.startAll();
    await this.leaveOldEntry();
    // Two of every tier, and a gateway that outlives either.
    await Promise.all([this.install.add('gateway'), this.install.add(), this.install.add()]);
  }

  /** As if the install had run ten days ago. */
  private async leaveOldEntry(): Promise<void> {
    const { namespace, env } = this.install;
    const db = await openDatabase({
      kind: 'postgres',
      namespace,
      url: env.REACH_DATABASE_URL!,
      migrations: MIGRATIONS,
    });
    const at = Date.now() - 10 * DAY_MS;
    const about = { id: new IdMaker().next(at), event: { eventId: 'long-ago' } };
    const entry = { key: 'k', at, about, agent: 'a', kind: 'change', action: 'move', detail: { pin: '7394' } } as const;
    await untilAvailable('record', () => recordEntries(db, [entry]));
    await db.close();
  }

  async close(): Promise<void> {
    await this.install?.close();
    this.downstream?.close();
  }

  send(agent: string, payload: object, more: object = {}): Promise<string> {
    return this.api.send({ eventType: agent, payload, ...more });
  }

  /** Keeps the work of that name from ending. Returns what ends it. */
  block(name: string): () => void {
    const door = deferred<void>();
    this.doors.set(name, door);
    return () => door.resolve();
  }

  /** Sends a task, and returns once it is in the middle of its work. */
  async hold(name: string, resources: unknown, more: object = {}): Promise<{ id: string; letGo: () => void } & Visit> {
    const letGo = this.block(name);
    const id = await this.send('a', { name, resources, ...more });
    return { id, letGo, ...(await this.visited(name)) };
  }

  visited(name: string, nth = 0): Promise<Visit> {
    return until(`work ${name}`, () => this.visits.filter((visit) => visit.name === name)[nth]);
  }

  claims(state = ''): Promise<{ eventId: string; chain: string[]; token: number; agent: string }[]> {
    return this.api.list(`/v1/claims?state=${state}`);
  }

  readonly order = (): string[] => this.visits.map(({ name }) => name);

  /** Oldest first. */
  readonly verdicts = async (resource: string): Promise<Verdict[]> =>
    (await this.api.list<Verdict>(`/v1/verdicts?resource=${resource}`)).reverse();

  async deferred(count: number): ReturnType<Commons['claims']> {
    await until(`${count} deferred claims`, async () => (await this.claims('deferred')).length === count);
    return this.claims('deferred');
  }

  /** Opens every door first, so that a test that failed half-way does not take the next ones with it. */
  async reset(): Promise<void> {
    for (const door of this.doors.values()) door.resolve();
    try {
      await this.drained();
    } finally {
      this.visits.length = 0;
      this.during = () => undefined;
    }
  }

  async drained(): Promise<void> {
    await until('the last claim to end', async () => (await this.claims()).length === 0);
  }
}
