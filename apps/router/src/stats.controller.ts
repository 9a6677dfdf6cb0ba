import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { Interval } from '@nestjs/schedule';
import type { Delivery } from '#bus';
import { forgetOldStats, Ledger, storeStats, type Report } from '#ledger';
import { Platform } from '#platform';
import { Batcher, untilAvailable } from '#support';

/** Sums what every process reports into the ledger, for `/v1/stats`. */
@Controller()
export class StatsController {
  private readonly reports = new Batcher<Report[]>((groups) =>
    untilAvailable('store stats', () => storeStats(this.ledger.db, groups.flat(), 'sum'), this.platform.closing),
  );

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @EventPattern('stats')
  async stats(deliveries: Delivery[]): Promise<void> {
    const decoded = this.platform.decode(deliveries, (message) => JSON.parse(message) as Report);
    await this.reports.add(decoded.map(([report]) => report));
    for (const [, delivery] of decoded) delivery.ack();
  }

  @Interval(600_000)
  forget(): void {
    this.platform.inBackground('forget old stats', forgetOldStats(this.ledger.db, Date.now()));
  }
}
