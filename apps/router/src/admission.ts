import { Injectable } from '@nestjs/common';
import type { Delivery } from '#bus';
import { decodeAccepted, planFlow, type Flow } from '#flows';
import { Ledger, progressOf } from '#ledger';
import { Platform } from '#platform';
import { Batcher, within } from '#support';
import { Carrier, SLICE } from './carrier.js';
import { Claims } from './claims.js';
import { Routes } from './routes.js';
import { Watched } from './watched.js';

const LEDGER_WAIT_MS = 2000;

/** Takes events from the log: matches routes, drops duplicates and sets each flow going. */
@Injectable()
export class Admission {
  /** One slice at a time keeps the log's order, which is an `orderKey`'s, and leaves few objects alive at once. */
  private readonly slices = new Batcher<Delivery, Promise<void>>((slice) => this.dispatch(slice), {
    maxItems: 2 * SLICE,
  });

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly routes: Routes,
    private readonly claims: Claims,
    private readonly carrier: Carrier,
    private readonly watched: Watched,
  ) {}

  async admit(deliveries: Delivery[]): Promise<void> {
    await Promise.all((await this.slices.addAll(deliveries)).flat());
  }

  /** Resolves once the slice's messages are on their way, to a promise that they are durable. */
  private async dispatch(deliveries: Delivery[]): Promise<[Promise<void>]> {
    const decoded = this.platform.decode(deliveries, decodeAccepted);
    const known = await this.alreadyInLedger(
      decoded.flatMap(([{ accepted }, { redelivered }]) => (redelivered ? accepted.id : [])),
    );
    for (const [{ accepted }, delivery] of decoded) if (known?.has(accepted.id)) delivery.ack();
    const nowMs = Date.now();
    const arrivals = decoded
      .filter(([{ accepted }]) => !known?.has(accepted.id))
      .map(([{ accepted, payload }, delivery]) => {
        const routes = this.routes.match(accepted, payload);
        this.platform.tracer?.route(accepted, routes);
        const plan = (): Flow => planFlow(accepted, routes, nowMs, payload);
        return { flow: plan(), plan, payload, delivery };
      });
    const [losses, watched] = await Promise.all([
      this.claims.take(arrivals),
      this.watched.among(arrivals.map(({ flow }) => flow.event)),
    ]);

    this.platform.counts.accepted += arrivals.length;
    const work = this.carrier.begin(arrivals);
    arrivals.forEach(({ flow, plan, payload }, index) => {
      const loss = losses[index];
      if (loss) work.refuse({ flow, payload }, loss);
      else work.start({ flow, payload }, plan, watched?.[index] ?? false);
    });
    const finished = work.finish(arrivals.map(({ delivery }) => delivery));
    // Its failure is reported by `admit`, which may first be waiting for another slice.
    finished.catch(() => undefined);
    return [finished];
  }

  /** Spares the events that a router died without committing a second run. Without the ledger, they get one. */
  private alreadyInLedger(ids: string[]): Promise<ReadonlyMap<string, unknown> | undefined> | undefined {
    const { db } = this.ledger;
    return ids.length > 0 && db.available
      ? within(LEDGER_WAIT_MS, progressOf(db, ids)).catch(() => undefined)
      : undefined;
  }
}
