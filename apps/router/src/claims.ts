import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import type { Delivery } from '#bus';
import { hasEnded, timeOfId, type Status } from '#events';
import { windowEndOf, type Flow } from '#flows';
import { decodeClaimant, encodeClaimant, judgeClaim } from '#idempotency';
import { Ledger, storedClaims, type StoredClaim } from '#ledger';
import { Platform } from '#platform';
import type { Claim } from '#state';
import { within } from '#support';

/** Why an event does not go on, and the id of the one that does. */
export interface Loss {
  kind: 'resent' | 'duplicate';
  of: string;
}

const WARM = { key: 'claims-warm', value: '1', ttlMs: 365 * 86_400_000 };
const PAGE = 5000;
/** Routing waits this long for the newest claims; the older ones follow while it goes on. */
const WARM_WAIT_MS = 2000;

/** The fast layer of idempotency: a cache of who holds each business key. The journal is the exact one. */
@Injectable()
export class Claims implements OnModuleInit {
  private warmEnough: Promise<unknown> = Promise.resolve();
  private warming = false;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  async onModuleInit(): Promise<void> {
    await this.keepWarm();
  }

  async take(arrivals: readonly { flow: Flow; delivery: Delivery }[]): Promise<(Loss | undefined)[]> {
    const claimants = arrivals.map(({ flow, delivery }) => ({
      id: flow.id,
      eventId: flow.event.eventId,
      position: delivery.position,
    }));
    const claims = arrivals.flatMap(({ flow }, index) =>
      flow.claim ? [claimOf(flow, encodeClaimant(claimants[index]!))] : [],
    );
    await this.warmEnough;
    const holders = claims.length > 0 ? await this.platform.hot.claim(claims) : [];
    let next = 0;
    return arrivals.map(({ flow }, index) => {
      const held = flow.claim && holders[next++];
      if (!held) return undefined;
      const holder = decodeClaimant(held);
      const kind = judgeClaim(claimants[index]!, holder);
      return kind === 'own' ? undefined : { kind, of: holder.eventId };
    });
  }

  /** A window never ends before its event does: a claim is open-ended from when its flow is parked until it ends. */
  follow(flows: readonly Flow[]): Promise<void> {
    const claims = flows
      .filter(({ claim, generation }) => claim !== undefined && !generation)
      .map((flow) => ({
        ...claimOf(flow, encodeClaimant({ id: flow.id, eventId: flow.event.eventId, position: '' })),
        untilMs: untilOf(flow.status, windowEndOf(flow)),
      }));
    return this.platform.hot.reclaim(claims);
  }

  /** An embedded restart and a flushed Redis look the same: the mark is gone, so the claims are too. */
  @Interval(1000)
  async keepWarm(): Promise<void> {
    const { hot } = this.platform;
    if (this.warming || !this.ledger.db.available || (await hot.get([WARM.key]))[0]) return;
    this.warming = true;
    const warmed = this.warm().finally(() => (this.warming = false));
    this.platform.inBackground('restore claims', warmed);
    this.warmEnough = within(WARM_WAIT_MS, warmed).catch(() => undefined);
  }

  private async warm(): Promise<void> {
    const { hot, settings, closing } = this.platform;
    for (const table of ['flows', 'history'] as const) {
      let beforeId = '~';
      for (let read = 0; read < settings.maxClaims && !closing.aborted; read += PAGE) {
        const page = await storedClaims(this.ledger.db, table, beforeId, PAGE);
        const lasting = page.map(restored).filter(({ untilMs }) => untilMs > Date.now());
        await hot.claim(lasting);
        if (page.length < PAGE || (table === 'history' && lasting.length === 0)) break;
        beforeId = page.at(-1)!.id;
      }
    }
    await hot.set([WARM]);
  }
}

function claimOf(flow: Flow, holder: string): Claim {
  return { key: flow.claim!, holder, atMs: flow.windowFrom ?? timeOfId(flow.id), untilMs: windowEndOf(flow) };
}

function untilOf(status: Status, windowEndMs: number): number {
  return hasEnded(status) && status !== 'manual' ? windowEndMs : 2 ** 48;
}

function restored({ id, claim, untilMs, status, flow }: StoredClaim): Claim {
  const eventId = flow ? (JSON.parse(flow) as Flow).event.eventId : id;
  // At time 0 it yields to any claim that is already there.
  return {
    key: claim,
    holder: encodeClaimant({ id, eventId, position: '' }),
    atMs: 0,
    untilMs: untilOf(status, untilMs),
  };
}
