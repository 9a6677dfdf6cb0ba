import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Downstream, Install, reach, until, type Api, type Mode } from '#dev/rig';

const AGENTS = readFileSync(join(__dirname, 'project/executors/agents.mjs'), 'utf8');
const CROWD = [1, 2, 3, 4, 5, 6, 7, 8].map((number) => `crowd-${number}`);
/** Each agent costs Kafka three topics, so it hosts only those that its tests use. */
const ON_KAFKA = [...CROWD, ...'picky archivist temp till-a till-b heir ponderer boss'.split(' ')];
const CAPABILITIES = 'crowd rotate sort doomed listen choose charge refund audit barred survive translate'.split(' ');

const route = (eventType, target, maxAttempts = 3) => ({
  routeId: eventType,
  matchWhen: { eventType },
  targets: [target],
  retry: { maxAttempts, backoffBaseMs: 10 },
});

const project = {
  'executors/agents.mjs': AGENTS,
  'reach.config.json': {
    partitions: 2,
    executorThreads: 1,
    leaseMs: 3000,
    // Longer than a busy machine stalls, and no longer, since a silent bidder is waited for in full.
    team: { bidMs: 5000 },
    mask: ['pin'],
    agents: { translator: { remote: true, concurrency: 2, profile: { capabilities: ['translate'] } } },
  },
  'routes.json': {
    routes: [
      ...CAPABILITIES.map((capability) => route(capability, { capability })),
      ...['silence', 'lonely'].map((capability) => route(capability, { capability }, 1)),
      route('ponder', { capability: 'ponder' }, 20),
      route('unheard', { capability: 'unheard' }),
      route('archive', { capability: 'archive', resources: ['docs/${payload.file}'], expectedMs: 5000 }),
      route('edit', { capability: 'edit', resources: ['drafts/${payload.file}'] }, 2),
      route('boss', { agent: 'boss' }),
    ],
  },
  'tools.json': {
    tools: [
      { toolId: 'charge', type: 'http', method: 'POST', endpoint: '${env.TILL_URL}/charges' },
      { toolId: 'refund', type: 'http', method: 'POST', endpoint: '${env.TILL_URL}/refunds', agents: ['cashier'] },
      { toolId: 'audit', type: 'http', method: 'POST', endpoint: '${env.TILL_URL}/audits', agents: ['auditor'] },
    ],
  },
};

export const bidsOf = ({ timeline }) => timeline.filter(({ kind }) => kind === 'bid');
export const awardsOf = ({ runs }) => runs.map(({ agent, status }) => `${agent} ${status}`);
export const many = (count, eventType, payload = {}) => Array.from({ length: count }, () => ({ eventType, payload }));

/** An install that the tests of one file share. */
export class Team {
  install: Install;
  api: Api;
  till: Downstream;
  mortalHost;

  constructor(readonly mode: Mode) {
    beforeAll(() => this.start(), 120_000);
    afterAll(async () => {
      await this.install.close();
      this.till.close();
    });
  }

  async cardOf(agent) {
    return (await this.api.get(`/v1/directory?agent=${agent}`)).body.items[0];
  }

  async runAll(events) {
    const records = [];
    for (const id of await this.api.sendAll(events)) records.push(await this.api.ended(id));
    return records;
  }

  async cli(...args) {
    return (await reach([...args, '--url', this.api.url, '--key', this.api.key])).stdout;
  }

  private async start() {
    const { mode } = this;
    this.till = await Downstream.start();
    const install = (this.install = await Install.create({ mode, project, env: { TILL_URL: this.till.url } }));
    this.api = install.api;
    const host = (agents) => install.add('executor-host', { args: ['--agents', agents.join(',')] });
    const tiers = () => (['gateway', 'router', 'router', 'tool-proxy'] as const).map((tier) => install.add(tier));
    [this.mortalHost] = await Promise.all(
      mode === 'embedded' ? [install.add()] : [host(['mortal']), host(ON_KAFKA), ...tiers()],
    );
    await until('a card from each host', async () => (await this.cardOf('mortal')) && (await this.cardOf('heir')));
  }
}
