import { Injectable } from '@nestjs/common';
import type { Delivery } from '#bus';
import { hasEnded } from '#events';
import {
  advance,
  apply,
  decodeInput,
  decodeSnapshot,
  encodeSnapshot,
  messagesFor,
  needsLedger,
  settle,
  startsInLedger,
  toLedger,
  type Addressed,
  type Effect,
  type Flow,
  type Input,
  type Snapshot,
} from '#flows';
import { Ledger } from '#ledger';
import { LiveRecords, Platform } from '#platform';
import { Archiver } from './archiver.js';
import type { Loss } from './claims.js';
import { Gates } from './gates.js';
import { logEnding, stepOf } from './step.js';
import { Crowd, Withheld } from './withheld.js';

/** Messages are decoded this many at a time, so that their objects die young. */
export const SLICE = 128;
/** A batch of this many events, or this much payload, has its live records withheld. */
const HEAVY = { events: 16, length: 32_768 };

/** Moves the flows that the bus owns, touching no row. One that turns out to need the ledger is sent there instead. */
@Injectable()
export class Carrier {
  constructor(
    readonly platform: Platform,
    readonly ledger: Ledger,
    readonly gates: Gates,
    readonly archiver: Archiver,
    readonly withheld: Withheld,
  ) {}

  begin(arrivals: readonly { payload: string; delivery: Delivery }[] = []): CarrierBatch {
    const isHeavy =
      arrivals.length >= HEAVY.events || arrivals.reduce((sum, { payload }) => sum + payload.length, 0) >= HEAVY.length;
    return new CarrierBatch(this, isHeavy ? arrivals[0]!.delivery.homeKey : undefined);
  }

  async takeOutcomes(deliveries: Delivery[]): Promise<void> {
    const finished = [];
    for (let at = 0; at < deliveries.length; at += SLICE)
      finished.push(this.takeSlice(deliveries.slice(at, at + SLICE)));
    await Promise.all(finished);
  }

  private async takeSlice(deliveries: Delivery[]): Promise<void> {
    const outcomes = this.platform.decode(deliveries, (message) => {
      const addressed = decodeInput(message);
      return { addressed, snapshot: decodeSnapshot(addressed.snapshot!) };
    });
    const work = this.begin();
    for (const [{ addressed, snapshot }] of outcomes) work.proceed(snapshot, addressed);
    return work.finish(outcomes.map(([, delivery]) => delivery));
  }
}

const ADMIT: Input = { kind: 'admit' };

class CarrierBatch {
  private readonly nowMs = Date.now();
  private readonly live = new LiveRecords();
  private readonly crowd = new Crowd();
  private readonly ended: Snapshot[] = [];
  /** Sent once the ended flows are archived, so that whoever is told can look them up. */
  private readonly afterArchive: [Effect, Snapshot][] = [];
  private readonly sent = new Set<Promise<void>>();

  /** With a `homeKey` it withholds live records, and has the outcomes come back here, where they are dropped. */
  constructor(
    private readonly carrier: Carrier,
    private readonly homeKey: string | undefined,
  ) {}

  /** `plan` gives the flow afresh, as the ledger must get it untouched. */
  start(snapshot: Snapshot, plan: () => Flow, isWatched: boolean): void {
    const { flow, payload } = snapshot;
    if (!isWatched && !startsInLedger(flow) && this.move(snapshot, ADMIT)) return;
    const encoded = encodeSnapshot({ flow: plan(), payload });
    this.live.add(flow, encoded);
    this.park({ id: flow.id, input: ADMIT, snapshot: encoded }, flow.event.orderKey ?? flow.plans[0]?.debounce?.key);
  }

  proceed(snapshot: Snapshot, addressed: Addressed): void {
    const withheld = this.carrier.withheld.take(addressed.id);
    if (this.move(snapshot, addressed.input)) return;
    if (withheld) this.live.addById(addressed.id, withheld);
    this.park(addressed);
  }

  refuse(snapshot: Snapshot, { kind, of }: Loss): void {
    const { flow } = snapshot;
    if (flow.notify !== undefined) this.afterArchive.push([{ kind: 'notify', address: flow.notify }, snapshot]);
    Object.assign(flow, { status: 'duplicate', duplicateOf: of, runs: [], notify: undefined });
    this.carrier.platform.counts.ended.duplicate++;
    if (kind === 'duplicate') this.ended.push(snapshot);
  }

  /** Acknowledges the deliveries once all is durable, and meanwhile holds on to as little as it can. */
  async finish(deliveries: readonly Delivery[]): Promise<void> {
    const { platform, archiver } = this.carrier;
    const live = this.live.store(platform.hot);
    await Promise.all([live, ...this.sent, archiver.store(this.ended.splice(0), this.afterArchive.length > 0)]);
    for (const [effect, snapshot] of this.afterArchive) this.carryOut(effect, snapshot);
    if (this.afterArchive.length > 0) await Promise.all(this.sent);
    if (this.crowd.size > 0) await this.crowd.settled.promise;
    for (const delivery of deliveries) delivery.ack();
  }

  /** False if the flow needs the ledger, in which case the changed copy is of no further use. */
  private move(snapshot: Snapshot, input: Input): boolean {
    const { flow } = snapshot;
    const step = stepOf(flow, this.nowMs, this.carrier.platform.settings);
    apply(step, input);
    settle(step);
    advance(step, this.carrier.gates);
    if (needsLedger(flow)) return false;
    if (hasEnded(flow.status)) {
      logEnding(flow);
      this.carrier.platform.counts.ended[flow.status]++;
      this.ended.push(snapshot);
      for (const effect of step.effects) this.afterArchive.push([effect, snapshot]);
    } else {
      const encoded = encodeSnapshot(snapshot);
      const isWithheld = this.homeKey !== undefined && this.carrier.withheld.add(flow, encoded, this.crowd, this.nowMs);
      if (!isWithheld) this.live.add(flow, encoded);
      for (const effect of step.effects)
        this.carryOut(effect, snapshot, encoded, isWithheld ? this.homeKey : undefined);
    }
    return true;
  }

  private carryOut(effect: Effect, snapshot: Snapshot, encoded?: string, returnKey?: string): void {
    const { platform, ledger } = this.carrier;
    const masked = platform.mask.effect(effect, snapshot.payload);
    for (const outgoing of messagesFor(masked, snapshot, ledger.keys, encoded, returnKey))
      this.sent.add(platform.send(outgoing));
  }

  private park(addressed: Addressed, key?: string): void {
    this.sent.add(this.carrier.platform.send(toLedger(addressed, key)));
  }
}
