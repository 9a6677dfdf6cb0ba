import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Ledger } from '#ledger';
import { Platform } from '#platform';
import { Tools } from '../tools.js';
import type { Crawler } from './crawler.js';
import { WebServices } from './services.js';

/** Loads and starts the crawler once the project has a source, and not before. */
@Injectable()
export class Crawling implements OnApplicationBootstrap, OnModuleDestroy {
  private crawler?: Promise<Crawler>;
  private stopped = false;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly tools: Tools,
    private readonly services: WebServices,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    this.platform.onReload(() => this.follow());
    await this.follow();
  }

  private async follow(): Promise<void> {
    const { platform, ledger, tools, services } = this;
    if (this.stopped || platform.project.sources.length === 0) return;
    this.crawler ??= import('./crawler.js').then(({ Crawler }) => new Crawler(platform, ledger, tools, services));
    (await this.crawler).wake();
  }

  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    await (await this.crawler)?.stop();
  }
}
