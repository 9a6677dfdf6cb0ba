import { LRUCache } from 'lru-cache';
import type { Delivery } from '#bus';
import { taskTopics, TICKET_LIFE_MS, toLedger, type HandOver, type Outcome } from '#flows';
import type { Agent } from './agent.js';
import type { Host } from './host.js';

/** One run in this many ends without a ticket, so that busy lanes still spread to other hosts. */
const SPREAD_EVERY = 20;

/** Asks for a lane's next run, and takes it if it comes. A ticket starts one run at most, however often that is sent. */
export class HandOvers {
  private readonly open = new LRUCache<number, Agent>({ max: 10_000, ttl: TICKET_LIFE_MS });
  private issued = 0;

  constructor(private readonly host: Host) {}

  /** Undefined if the next run should queue like any other. */
  ticketFor(agent: Agent): number | undefined {
    if (!this.host.takesWork || agent.coming || !agent.queue.isEmpty) return undefined;
    if (Math.random() * SPREAD_EVERY < 1) return undefined;
    this.open.set(++this.issued, agent);
    return this.issued;
  }

  /** For a run that is not under way here. */
  take({ id, run, epoch, host, ticket, priority }: HandOver, message: string): void {
    const agent = this.open.get(ticket);
    this.open.delete(ticket);
    if (agent && this.host.takesWork && agent.queue.hasRoom) {
      const topic = taskTopics(agent.info.name)[priority].name;
      const delivery: Delivery = { topic, message, position: id, homeKey: id, redelivered: false, revoked: false, ack: () => {} };
      return this.host.take([delivery]);
    }
    // If it has already run here, this follows its real outcome, and the ledger ignores it.
    const nowMs = Date.now();
    const times = { startedAt: nowMs, endedAt: nowMs, runMs: 0 };
    const input: Outcome = { kind: 'outcome', run, epoch, host, result: { kind: 'released' }, ...times };
    this.host.platform.hint(toLedger({ id, input }));
  }
}
