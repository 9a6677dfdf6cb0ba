import { Injectable } from '@nestjs/common';
import type { Delivery } from '#bus';
import { aliasOf, decodeInput, type Addressed } from '#flows';
import { Ledger, wakeWatchers } from '#ledger';
import { forgetLive, Platform } from '#platform';
import type { Sql } from '#state';
import { Batcher, log, untilAvailable } from '#support';
import { Followers } from '../followers.js';
import { Gates } from '../gates.js';
import { logEnding } from '../step.js';
import { Watched } from '../watched.js';
import { Transaction } from './transaction.js';

/** Applies inputs to parked flows, a batch to a transaction. */
@Injectable()
export class Transitions {
  /** Told when a flow will next need a look. */
  onWake: (inMs: number) => void = () => undefined;
  /** Told when a round may be worth holding. */
  onOffers: () => void = () => undefined;
  private readonly inputs = new Batcher<[Addressed, Delivery]>((batch) => this.consume(batch), { maxItems: 500 });

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly gates: Gates,
    private readonly watched: Watched,
    private readonly followers: Followers,
  ) {}

  async takeInputs(deliveries: Delivery[]): Promise<void> {
    await Promise.all(this.platform.decode(deliveries, decodeInput).map((input) => this.inputs.add(input)));
  }

  /** `choose` runs in the same transaction as the inputs that it returns. */
  async run(choose: (sql: Sql) => Addressed[] | Promise<Addressed[]>): Promise<void> {
    const { settings, hot } = this.platform;
    const { gates, ledger } = this;
    const { arrived, ended, watches, offers, halted, wakeInMs } = await ledger.transact(async (sql, messages) =>
      new Transaction({ sql, messages, settings, gates, keys: ledger.keys }).run(await choose(sql)),
    );
    ended.forEach(logEnding);
    for (const { status } of ended) this.platform.counts.ended[status]++;
    this.followers.tell(() => halted);
    if (watches) this.watched.notice();
    if (offers) this.onOffers();
    forgetLive(
      hot,
      arrived.map(({ flow }) => flow.id),
      arrived.map(({ flow }) => aliasOf(flow)),
    );
    this.onWake(arrived.length > 0 && (await wakeWatchers(ledger.db, () => arrived)) ? 0 : wakeInMs);
  }

  /** A batch that fails is halved until the input at fault is alone, which keeps the others in order. */
  private async consume(batch: [Addressed, Delivery][]): Promise<void> {
    const { closing } = this.platform;
    try {
      await untilAvailable('store parked work', () => this.run(() => batch.map(([input]) => input)), closing);
      for (const [, delivery] of batch) delivery.ack();
    } catch (error) {
      if (closing.aborted) return;
      if (batch.length === 1) {
        log.error({ err: error }, 'An input could not be applied');
        return this.platform.setAside(batch[0]![1], error);
      }
      await this.consume(batch.slice(0, batch.length >> 1));
      await this.consume(batch.slice(batch.length >> 1));
    }
  }
}
