import { Controller } from '@nestjs/common';
import { gateOf, MARK, taskTopics } from '#flows';
import { countMarked, Ledger, liveHosts, pausedGates } from '#ledger';
import { Platform } from '#platform';
import { Endpoint } from '../http/endpoint.js';
import { wholePage, type Page } from '../http/page.js';
import { listOf, object, TEXT, WHOLE } from '../http/schemas.js';

const AGENT = object(
  { name: TEXT, status: { enum: ['up', 'absent', 'paused'] }, hosts: WHOLE, held: WHOLE, backlogRecords: WHOLE },
  ['name', 'status'],
);

@Controller()
export class AgentsController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/agents',
    summary: 'Agents, their hosts and the work that waits for them',
    scopes: ['read'],
    responses: [[200, 'All of them.', listOf(AGENT)]],
  })
  async list(): Promise<Page<object>> {
    const { settings, bus } = this.platform;
    const { db } = this.ledger;
    const [hosts, paused] = await Promise.all([liveHosts(db, settings.leaseMs), pausedGates(db)]);
    const names = this.platform.agentNames(hosts);
    const topicsOf = (name: string): { name: string }[] => Object.values(taskTopics(name));
    const held = await countMarked(
      db,
      names.map((name) => MARK.gate + gateOf('agent', name)),
    );
    const backlog = await bus.backlog('executor-host', names.flatMap(topicsOf)).catch(() => undefined);
    return wholePage(
      names.map((name, index) => {
        const hosting = hosts.filter(({ agents }) => agents.includes(name)).length;
        const status = paused.has(gateOf('agent', name)) ? 'paused' : hosting > 0 ? 'up' : 'absent';
        const backlogRecords = backlog && topicsOf(name).reduce((sum, topic) => sum + (backlog[topic.name] ?? 0), 0);
        return { name, status, hosts: hosting, held: held[index], backlogRecords };
      }),
    );
  }
}
