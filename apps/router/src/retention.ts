import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { applyRetention, compressMemory, Ledger } from '#ledger';
import { Platform } from '#platform';

@Injectable()
export class Retention implements OnApplicationBootstrap {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  onApplicationBootstrap(): void {
    this.apply();
  }

  @Interval(600_000)
  apply(): void {
    const { settings, closing } = this.platform;
    this.platform.inBackground('apply retention', applyRetention(this.ledger.db, settings.retentionDays, closing));
    this.platform.inBackground('compress shared memory', compressMemory(this.ledger.db, closing));
  }
}
