import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { Delivery } from '#bus';
import { timeOfId } from '#events';
import { windowEndOf, type Flow } from '#flows';
import { decodeClaimant, encodeClaimant, judgeClaim, type Claimant } from '#idempotency';
import { DAY_MS, Ledger, progressOf, storedClaims, type StoredClaim } from '#ledger';
import { Platform, readLive } from '#platform';
import type { Claim } from '#state';
import { Loop, untilTick, within } from '#support';

/** Why an event does not go on, and the id of the one that does. */
export interface Loss {
  kind: 'resent' | 'duplicate';
  of: string;
}

interface Bid {
  claimant: Claimant;
  claim: Claim;
  /** Whoever holds the key instead. */
  holder?: Claimant;
}

/** Names the store's contents: one that was flushed, or stands in for Redis, gets another name. */
const BEGUN = { key: 'claims-begun', ttlMs: 365 * DAY_MS };
/** Has the same value once every claim has been restored to those contents. */
const WARM = { ...BEGUN, key: 'claims-warm' };
const LOOK_EVERY_MS = 1000;
const PAGE = 5000;
/** Routing waits this long for the newest claims; the older ones follow while it goes on. */
const WARM_WAIT_MS = 2000;
/** For this long after its window, a claim is not taken over without asking whether its event has ended. */
const LINGER_MS = 30 * DAY_MS;
const LEDGER_WAIT_MS = 2000;

/** The fast layer of idempotency: a cache of who holds each business key. The journal is the exact one. */
@Injectable()
export class Claims implements OnModuleInit, OnModuleDestroy {
  private warmEnough: Promise<unknown> = Promise.resolve();
  private warming = false;
  /** Memory has granted claims in the place of Redis, which may return with its marks but without those. */
  private stoodIn = false;
  private readonly loop = new Loop('look for lost claims', () => this.keepWarm().then(() => untilTick(LOOK_EVERY_MS)));

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.keepWarm();
    this.loop.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.loop.stop();
  }

  async take(arrivals: readonly { flow: Flow; delivery: Delivery }[]): Promise<(Loss | undefined)[]> {
    const bids = arrivals.map(({ flow, delivery }) => (flow.claim ? bidOf(flow, delivery.position) : undefined));
    const placed = bids.filter((bid) => bid !== undefined);
    await this.warmEnough;
    await this.place(placed, LINGER_MS);
    const late = placed.filter(({ holder, claim }) => holder && holder.untilMs <= claim.atMs);
    if (late.length > 0) {
      const winners = placed.flatMap(({ holder, claimant }) => (holder ? [] : claimant.id));
      const unfinished = await this.unfinished(
        late.map(({ holder }) => holder!.id),
        winners,
      );
      await this.place(
        late.filter(({ holder }) => !unfinished.has(holder!.id)),
        0,
      );
    }
    return bids.map((bid) => {
      const kind = bid?.holder ? judgeClaim(bid.claimant, bid.holder) : 'own';
      return kind === 'own' ? undefined : { kind, of: bid!.holder!.eventId };
    });
  }

  /** An embedded restart and a flushed Redis look the same: the marks are gone, so the claims are too. */
  private async keepWarm(): Promise<void> {
    const { hot } = this.platform;
    if (this.warming || !this.ledger.db.available) return;
    if (this.stoodIn && hot.available) {
      this.stoodIn = false;
      await hot.delete([WARM.key]);
    }
    const [begun, warm] = await hot.get([BEGUN.key, WARM.key]);
    if (warm && warm === begun) return;
    this.warming = true;
    const warmed = this.warm().finally(() => (this.warming = false));
    this.platform.inBackground('restore claims', warmed);
    this.warmEnough = within(WARM_WAIT_MS, warmed).catch(() => undefined);
  }

  private async place(bids: Bid[], earlierByMs: number): Promise<void> {
    const claims = bids.map(({ claim: { key, holder, atMs, untilMs } }) => ({
      key,
      holder,
      atMs: atMs - earlierByMs,
      untilMs,
    }));
    const { hot } = this.platform;
    const holders = await hot.claim(claims);
    this.stoodIn ||= !hot.available;
    bids.forEach(
      (bid, index) => (bid.holder = holders[index] === undefined ? undefined : decodeClaimant(holders[index])),
    );
  }

  /** A window never ends before its event does. While the ledger cannot say, the journal is left to decide. */
  private async unfinished(ids: string[], justAdmitted: string[]): Promise<Set<string>> {
    const live = await Promise.all(ids.map((id) => readLive(this.platform.hot, id)));
    const { db } = this.ledger;
    const stored = db.available ? await within(LEDGER_WAIT_MS, progressOf(db, ids)).catch(() => undefined) : undefined;
    const isOnBus = (index: number): boolean => live[index] !== undefined && stored !== undefined;
    return new Set([
      ...justAdmitted,
      ...ids.filter((id, index) => (stored?.has(id) ? stored.get(id) === 'unfinished' : isOnBus(index))),
    ]);
  }

  private async warm(): Promise<void> {
    const { hot, settings, closing } = this.platform;
    const name = randomUUID();
    const [, [begun = name]] = await Promise.all([hot.setIfAbsent({ ...BEGUN, value: name }), hot.get([BEGUN.key])]);
    for (const table of ['flows', 'history'] as const) {
      let beforeId = '~';
      for (let read = 0; read < settings.maxClaims; read += PAGE) {
        const page = await storedClaims(this.ledger.db, table, beforeId, PAGE);
        const lasting = page.filter(({ untilMs }) => table === 'flows' || untilMs > Date.now());
        const [, [still]] = await Promise.all([hot.claim(lasting.map(restored)), hot.get([BEGUN.key])]);
        if (still !== begun || closing.aborted) return;
        if (page.length < PAGE || lasting.length === 0) break;
        beforeId = page.at(-1)!.id;
      }
    }
    await hot.set([{ ...WARM, value: begun }]);
  }
}

function bidOf(flow: Flow, position: string): Bid {
  const untilMs = windowEndOf(flow);
  const claimant = { id: flow.id, eventId: flow.event.eventId, position, untilMs };
  return {
    claimant,
    claim: { key: flow.claim!, holder: encodeClaimant(claimant), atMs: flow.windowFrom ?? timeOfId(flow.id), untilMs },
  };
}

function restored({ id, claim, untilMs, flow }: StoredClaim): Claim {
  const eventId = flow ? (JSON.parse(flow) as Flow).event.eventId : id;
  // So early that it yields to any claim that is already there.
  return {
    key: claim,
    holder: encodeClaimant({ id, eventId, position: '', untilMs }),
    atMs: timeOfId(id) - LINGER_MS,
    untilMs,
  };
}
