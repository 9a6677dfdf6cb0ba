import type { SchedulerRegistry } from '@nestjs/schedule';
import type { CronTrigger } from '#config';
import { encodeAccepted } from '#flows';
import { deferred } from '#support';
import { tickSignal, TURN_EVERY_MS, Turns } from '#triggers';
import type { CronRounds, Effects } from './cron-rounds.js';
import { Trigger, type Surroundings } from './trigger.js';

const RETRY_MS = 1000;

/** Every replica wakes for every tick. The ledger's lock and clock decide which of them sends it. */
export class Cron extends Trigger<CronTrigger> {
  private readonly turns = new Turns(this.config);
  private firstTurnMs: number | undefined;

  constructor(
    config: CronTrigger,
    around: Surroundings,
    private readonly scheduler: SchedulerRegistry,
    private readonly rounds: CronRounds,
  ) {
    super(config, around);
  }

  protected async run(): Promise<void> {
    const name = `trigger ${this.config.triggerId}`;
    let alarm = deferred();
    this.stopping.addEventListener('abort', () => alarm.resolve());
    while (!this.stopping.aborted) {
      alarm = deferred();
      const restMs = await this.takeTurn().catch((error: unknown) => {
        this.failed(error);
        return RETRY_MS;
      });
      this.scheduler.addTimeout(name, setTimeout(alarm.resolve, restMs));
      await alarm.promise;
      this.scheduler.deleteTimeout(name);
    }
  }

  protected effectsOf(ticks: readonly number[]): Effects {
    const events = ticks.map((tickMs) => this.map(tickSignal(this.config, tickMs)));
    return { messages: events.map(({ accepted, payload }) => encodeAccepted(accepted, payload)) };
  }

  /** Answers with the time until the next. */
  private async takeTurn(): Promise<number> {
    const { config, turns } = this;
    const { nowMs, clockReadAt, mark, error } = await this.rounds.add({
      triggerId: config.triggerId,
      fresh: turns.markAt(0),
      take: (stored, atMs) => {
        const turn = turns.take(stored, atMs, this.firstTurnMs);
        return turn && { mark: turn.mark, ...this.effectsOf(turn.ticks) };
      },
    });
    if (error) throw error;
    this.firstTurnMs ??= nowMs;
    this.working();
    const nextMs = mark ? turns.nextTick(mark) : Infinity;
    this.shown.nextTickAt = mark && nextMs;
    this.shown.cause = mark ? undefined : 'Standing by: another replica runs a version that it loaded later.';
    return Math.max(1, Math.min(TURN_EVERY_MS, Math.ceil(nextMs - nowMs - (performance.now() - clockReadAt))));
  }
}
