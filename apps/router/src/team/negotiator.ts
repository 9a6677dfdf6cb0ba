import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { timeOfId } from '#events';
import { MARK, type Flow } from '#flows';
import {
  addMessageCounts,
  Ledger,
  oldestOffers,
  openAwards,
  readMembers,
  readResourceStates,
  readStandings,
} from '#ledger';
import { Platform } from '#platform';
import { Loop } from '#support';
import type { Member } from '#team';
import { Gates } from '../gates.js';
import { Transitions } from '../parked/transitions.js';
import { Bidding } from './bidding.js';
import { offeredRuns, Round } from './round.js';

/** It is woken when there are offers, also those that another router stored and did not live to see to. */
const REST_MS = 3_600_000;
/** What a round may take besides its bids, before another router takes over. */
const LOCK_MARGIN_MS = 1000;
const BUSY_MS = 50;
/** Kinds of task that want the same agents go oldest first, with this head start. */
const HEAD_START_MS = { high: 60_000, normal: 0, low: -60_000 };

type Kind = Awaited<ReturnType<typeof oldestOffers>>[number];

const placeOf = ({ flow }: { flow: Flow }): number => timeOfId(flow.id) - HEAD_START_MS[flow.event.priority];

/**
 * Holds rounds for the tasks that are on offer. They wait in the ledger as any parked run does, and a decision is one
 * more input, which applies once. So this keeps nothing that a crash could lose, and any router can take over.
 */
@Injectable()
export class Negotiator implements OnModuleInit, OnModuleDestroy {
  private readonly loop = new Loop('negotiate', () => this.look());
  private readonly underWay = new Map<string, Promise<void>>();
  /** Capabilities that had offers while a round for them was under way. */
  private readonly missed = new Set<string>();
  private readonly startedAt = performance.now();
  private members: Member[] | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly gates: Gates,
    private readonly transitions: Transitions,
    private readonly bidding: Bidding,
  ) {
    transitions.onOffers = () => this.loop.wake();
    gates.afterRefresh((marked) => {
      this.members = undefined;
      if (marked.has(MARK.offer)) this.loop.wake();
    });
  }

  onModuleInit(): void {
    this.loop.start();
  }

  async onModuleDestroy(): Promise<void> {
    await this.loop.stop();
    await Promise.allSettled(this.underWay.values());
  }

  private async look(): Promise<number> {
    if (!this.platform.bus.available) return REST_MS;
    const busy = new Set(this.underWay.keys());
    const byCapability = new Map<string, Kind[]>();
    for (const kind of (await oldestOffers(this.ledger.db)).sort((a, b) => placeOf(a) - placeOf(b))) {
      const capability = offeredRuns(kind.flow, kind.kind)[0]!.offer.need.capabilities[0]!;
      byCapability.set(capability, [...(byCapability.get(capability) ?? []), kind]);
    }
    if (byCapability.size > 0 && !this.bidding.listen()) return BUSY_MS;
    for (const [capability, kinds] of byCapability) {
      if (this.underWay.has(capability)) this.missed.add(capability);
      // What was read while its round was ending may be out of date.
      else if (busy.has(capability)) this.loop.wake();
      else this.begin(capability, kinds);
    }
    return REST_MS;
  }

  private begin(capability: string, kinds: readonly Kind[]): void {
    const work = this.negotiate(capability, kinds).finally(() => {
      this.underWay.delete(capability);
      if (this.missed.delete(capability)) this.loop.wake();
    });
    this.underWay.set(capability, work);
    this.platform.inBackground('hold a round', work);
  }

  private async negotiate(capability: string, kinds: readonly Kind[]): Promise<void> {
    const { ledger, gates, bidding } = this;
    const { settings, hot } = this.platform;
    // This only spares two routers the same round. Without it, the first decision would still be the only one.
    const lock = { key: `round:${capability}`, value: '', ttlMs: settings.team.bidMs + LOCK_MARGIN_MS };
    if (!(await hot.setIfAbsent(lock))) return this.loop.wake(BUSY_MS);
    try {
      const needed = kinds.flatMap(({ flow, kind }) => offeredRuns(flow, kind)[0]!.offer.need.capabilities);
      const [members, awards, standings, stateOf] = await Promise.all([
        this.members ?? readMembers(ledger.db, settings.leaseMs),
        openAwards(ledger.db),
        readStandings(ledger.db, needed, settings.team.halfLifeSec),
        readResourceStates(ledger.db, settings),
      ]);
      this.members = members;
      const isSettled = performance.now() - this.startedAt > settings.leaseMs;
      const context = { ledger, settings, gates, bidding, members, awards, standings, stateOf, isSettled };
      for (const { kind, flow } of kinds) {
        const held = await new Round(context, kind, flow).hold();
        if (!held) continue;
        await this.transitions.run(async (sql) => {
          await addMessageCounts(sql, capability, held.counts);
          return held.inputs;
        });
        if (held.inputs.length > 0) this.missed.add(capability);
        if (kinds.length > 1) await hot.set([lock]);
      }
    } finally {
      await hot.delete([lock.key]);
    }
  }
}
