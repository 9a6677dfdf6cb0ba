import { LRUCache } from 'lru-cache';
import type { Delivery, Subscription } from '#bus';
import {
  decodeMail,
  handOverTopic,
  taskTopics,
  TICKET_FRESH_MS,
  TICKET_LIFE_MS,
  toLedger,
  type HandOver,
  type Outcome,
} from '#flows';
import type { Agent } from './agent.js';
import { nameOfDispatch } from './execution.js';
import type { Host } from './host.js';

/** One run in this many ends without a ticket, so that busy lanes still spread to other hosts. */
const SPREAD_EVERY = 20;
/** With `max`, a cache would take all its memory at once, also in a host that has no lanes. */
const REMEMBERED = { maxSize: 10_000, sizeCalculation: (): number => 1, ttl: TICKET_LIFE_MS };

/** Asks for a lane's next run, and takes it if it comes. A ticket starts one run at most, however often that is sent. */
export class HandOvers {
  private readonly open = new LRUCache<number, Agent>(REMEMBERED);
  /** An abort comes by another topic, and may be first. */
  private readonly aborted = new LRUCache<string, true>(REMEMBERED);
  private readonly listeners = new Map<Agent, Subscription>();
  private issued = 0;
  private issuedAt = -Infinity;

  constructor(private readonly host: Host) {}

  /** A router may yet spend a ticket, and the run would wait out its lease if this host were gone. */
  get mayCome(): boolean {
    return this.open.size > 0 && performance.now() < this.issuedAt + 1.5 * TICKET_FRESH_MS;
  }

  /** Undefined if the next run should queue like any other. */
  ticketFor(agent: Agent): number | undefined {
    if (!this.host.takesWork || agent.coming || !agent.queue.isEmpty || !this.listen(agent)) return undefined;
    if (Math.random() * SPREAD_EVERY < 1) return undefined;
    this.open.set(++this.issued, agent);
    this.issuedAt = performance.now();
    return this.issued;
  }

  refuse(name: string): void {
    this.aborted.set(name, true);
  }

  /** False until hand-overs can be heard. An agent that has no lanes never listens. */
  private listen(agent: Agent): boolean {
    const { platform, address } = this.host;
    if (!this.listeners.has(agent)) {
      const onMessages = (_topic: string, messages: string[]): void => {
        for (const message of messages) if (message.startsWith(`${address}\t`)) this.take(message);
      };
      const topics = [{ topic: handOverTopic(agent.info.name), key: address }];
      this.listeners.set(agent, platform.bus.listen({ topics, onMessages }));
    }
    return this.listeners.get(agent)!.ready;
  }

  private take(mail: string): void {
    const { head, body: message } = decodeMail<HandOver>(mail);
    const { id, run, epoch, host, ticket, priority } = head;
    const name = nameOfDispatch(id, run, epoch);
    if (this.host.isRunning(name)) return;
    const agent = this.open.get(ticket);
    this.open.delete(ticket);
    if (agent && this.host.takesWork && agent.queue.hasRoom && !this.aborted.has(name)) {
      const topic = taskTopics(agent.info.name)[priority].name;
      const delivery: Delivery = { topic, message, position: id, homeKey: id, redelivered: false, revoked: false, ack };
      return this.host.take([delivery]);
    }
    // If it has already run here, this follows its real outcome, and the ledger ignores it.
    const nowMs = Date.now();
    const times = { startedAt: nowMs, endedAt: nowMs, runMs: 0 };
    const input: Outcome = { kind: 'outcome', run, epoch, host, result: { kind: 'released' }, ...times };
    this.host.platform.hint(toLedger({ id, input }));
  }
}

/** Its lease keeps the run safe, so there is no offset to free. */
function ack(): void {}
