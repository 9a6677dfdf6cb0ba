import { Injectable } from '@nestjs/common';
import type { Delivery } from '#bus';
import { decodeAccepted, planFlow, type Flow } from '#flows';
import { Platform } from '#platform';
import { Carrier } from './carrier.js';
import { Claims } from './claims.js';
import { Routes } from './routes.js';

/** Takes events from the log: matches routes, drops duplicates and sets each flow going. */
@Injectable()
export class Admission {
  private previous: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly platform: Platform,
    private readonly routes: Routes,
    private readonly claims: Claims,
    private readonly carrier: Carrier,
  ) {}

  async admit(deliveries: Delivery[]): Promise<void> {
    const nowMs = Date.now();
    const arrivals = this.platform.decode(deliveries, decodeAccepted).map(([{ accepted, payload }, delivery]) => {
      const routes = this.routes.match(accepted, payload);
      const plan = (): Flow => planFlow(accepted, routes, nowMs, payload);
      return { flow: plan(), plan, payload, delivery };
    });
    // Claims overlap, but batches go on in the order in which they came, since that order is an `orderKey`'s.
    const claimed = this.claims.take(arrivals);
    const turn = this.previous.then(() => claimed);
    this.previous = turn.catch(() => undefined);
    const losses = await turn;

    const work = this.carrier.begin();
    arrivals.forEach(({ flow, plan, payload }, index) => {
      const loss = losses[index];
      if (loss) work.refuse({ flow, payload }, loss);
      else work.start({ flow, payload }, plan);
    });
    await work.finish();
    for (const { delivery } of arrivals) delivery.ack();
  }
}
