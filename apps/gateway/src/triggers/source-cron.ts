import { intervalSecOf, sourceOfTrigger } from '#triggers';
import type { Effects } from './cron-rounds.js';
import { Cron } from './cron.js';
import type { TriggerView } from './trigger.js';

/** A web source's schedule. A tick starts a collection, and the events come of what that finds. */
export class SourceCron extends Cron {
  private readonly collect = {
    source: sourceOfTrigger(this.config.triggerId)!,
    intervalSec: intervalSecOf(this.config),
  };

  override view(): TriggerView {
    return { ...this.shown, type: 'source' };
  }

  protected override effectsOf(ticks: readonly number[]): Effects {
    if (ticks.length === 0) return {};
    this.shown.received += ticks.length;
    this.shown.lastReceivedAt = Date.now();
    return { collect: this.collect };
  }
}
