import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Delivery } from '#bus';
import { BEATS_PER_LEASE, MARK, toAll, toBeats, toLedger, type Beat } from '#flows';
import { Ledger, liveHosts, markedFlows, markedNames, recordBeats, recordPresences } from '#ledger';
import { Platform } from '#platform';
import { log, Loop, reportFailure, untilTick } from '#support';
import { Gates } from './gates.js';

const RECOVER_AGAIN_MS = 10_000;

/** Records hosts' heartbeats, and takes their runs away from those that fall silent. */
@Injectable()
export class Leases implements OnModuleInit, OnModuleDestroy {
  private readonly beatMs: number;
  private readonly recovering = new LRUCache<string, true>({ max: 1000, ttl: RECOVER_AGAIN_MS });
  /** The router's own beat keeps the beat clock moving when no host is left. */
  private readonly loop = new Loop('send a heartbeat', async () => {
    if (this.platform.bus.available) this.platform.hint(toBeats({ host: 'router', agents: [] }));
    return untilTick(this.beatMs);
  });

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly gates: Gates,
  ) {
    this.beatMs = platform.settings.leaseMs / BEATS_PER_LEASE;
    gates.afterRefresh((marked) => (marked.has(MARK.host) ? this.recover() : undefined));
  }

  onModuleInit(): void {
    this.loop.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.loop.stop();
  }

  async takeBeats(deliveries: Delivery[]): Promise<void> {
    const beats = this.platform.decode(deliveries, (message) => JSON.parse(message) as Beat).map(([beat]) => beat);
    for (const delivery of deliveries) delivery.ack();
    try {
      await recordBeats(this.ledger.db, beats, Math.ceil(this.beatMs * 1.25));
      await recordPresences(this.ledger.db, beats);
      if (beats.some(({ host }) => !this.gates.knowsHost(host)))
        this.platform.hint(toAll({ kind: 'changed', what: 'gates' }));
    } catch (error) {
      reportFailure('record heartbeats', error);
    }
  }

  /** Recovery goes over the bus, so that it queues behind any outcome that the host managed to send. */
  private async recover(): Promise<void> {
    const { db } = this.ledger;
    const unknown = (await markedNames(db, MARK.host)).filter(
      (host) => !this.gates.knowsHost(host) && !this.recovering.has(host),
    );
    if (unknown.length === 0) return;
    const live = new Set((await liveHosts(db, this.platform.settings.leaseMs)).map(({ host }) => host));
    for (const host of unknown.filter((candidate) => !live.has(candidate))) {
      const ids = await markedFlows(db, MARK.host + host);
      log.warn({ host, runs: ids.length }, 'A host fell silent; its runs go to others');
      this.recovering.set(host, true);
      for (const id of ids) this.platform.hint(toLedger({ id, input: { kind: 'recover', host } }));
    }
  }
}
