import { isDeepStrictEqual } from 'node:util';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { SchedulerRegistry } from '@nestjs/schedule';
import type { Project, TriggerConfig } from '#config';
import { Ledger } from '#ledger';
import { Platform } from '#platform';
import { sourceOfTrigger, triggerOfSource } from '#triggers';
import { Intake } from '../events/intake.js';
import { cronRounds, type CronRounds } from './cron-rounds.js';
import { Cron } from './cron.js';
import { KafkaSource } from './kafka.js';
import { Outbox } from './outbox.js';
import { SourceCron } from './source-cron.js';
import type { Surroundings, Trigger, TriggerView } from './trigger.js';
import { Variables } from './variables.js';
import { Webhook } from './webhook.js';

/** Runs the triggers that the project's files name. */
@Injectable()
export class Triggers implements OnModuleInit, OnModuleDestroy {
  private readonly around: Surroundings;
  private readonly scheduler = new SchedulerRegistry();
  private current = new Map<string, Trigger>();
  /** By id, so that a trigger never runs beside an earlier version of itself. */
  private readonly retiring = new Map<string, Promise<void>>();
  private configs: readonly TriggerConfig[] = [];
  private stopped = false;
  private readonly rounds: CronRounds;
  /** Apart from the others, which should not wait for a crawl's locks. */
  private readonly sourceRounds: CronRounds;

  constructor(platform: Platform, ledger: Ledger, intake: Intake, variables: Variables) {
    this.around = { platform, ledger, intake, variables, allTriggers: () => this.configs };
    this.rounds = cronRounds(ledger);
    this.sourceRounds = cronRounds(ledger);
  }

  onModuleInit(): void {
    const { platform } = this.around;
    this.swap(platform.project);
    platform.onReload((project) => this.stopped || this.swap(project));
  }

  async onModuleDestroy(): Promise<void> {
    this.stopped = true;
    // Webhooks stay in place, and are answered until the server closes.
    const stops = [...this.current.values()].map((trigger) => trigger.stop());
    if (this.around.ledger.hasKeys) await Promise.all([...stops, ...this.retiring.values()]);
  }

  views(): TriggerView[] {
    return [...this.current.values()].map((trigger) => trigger.view());
  }

  webhook(triggerId: string): Webhook | undefined {
    const trigger = this.current.get(triggerId);
    return trigger instanceof Webhook ? trigger : undefined;
  }

  /** In one step, so that a request meets either the old set or the new. Unchanged triggers run on. */
  private swap({ settings, sources }: Project): void {
    this.configs = settings.triggers;
    const configs = [...settings.triggers, ...sources.map(triggerOfSource)];
    const before = this.current;
    this.current = new Map(
      configs.map((config) => {
        const running = before.get(config.triggerId);
        return [config.triggerId, running && isDeepStrictEqual(running.config, config) ? running : this.create(config)];
      }),
    );
    for (const [id, trigger] of before) if (this.current.get(id) !== trigger) this.retiring.set(id, trigger.stop());
    for (const [id, trigger] of this.current)
      if (before.get(id) !== trigger)
        trigger.startAfter(Promise.all([this.retiring.get(id), this.around.ledger.keysLoaded]));
  }

  private create(config: TriggerConfig): Trigger {
    switch (config.type) {
      case 'webhook':
        return new Webhook(config, this.around);
      case 'kafka':
        return new KafkaSource(config, this.around);
      case 'cron':
        return sourceOfTrigger(config.triggerId)
          ? new SourceCron(config, this.around, this.scheduler, this.sourceRounds)
          : new Cron(config, this.around, this.scheduler, this.rounds);
      case 'outbox':
        return new Outbox(config, this.around);
    }
  }
}
