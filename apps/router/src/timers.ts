import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { expireConfirmations, Ledger, lockDueFlows, readAgenda, takeOverdueMessages, type Agenda } from '#ledger';
import { Platform } from '#platform';
import { Loop, reportFailure, untilTick } from '#support';
import { Transitions } from './parked/transitions.js';
import { Replays } from './replays.js';

/** Work that another router stored and did not live to do is noticed within this. */
const POLL_MS = 500;
/** Work that is due but locked by another router is not asked for again at once. */
const BUSY_MS = 5;
const FLOWS_PER_STEP = 500;

/** Does whatever the ledger's clock says is due. */
@Injectable()
export class Timers implements OnModuleInit, OnModuleDestroy {
  private readonly loop = new Loop('run timers', () => this.runDue());
  private readonly jobs: Record<keyof Agenda, () => Promise<unknown>> = {
    flows: () =>
      this.transitions.run(async (sql) =>
        (await lockDueFlows(sql, FLOWS_PER_STEP)).map((id) => ({ id, input: { kind: 'tick' } })),
      ),
    replays: () => this.replays.step(),
    confirmations: () =>
      this.ledger.transact((sql, messages) => expireConfirmations({ sql, messages, ids: this.ledger.keys.ids })),
    outbox: async () => {
      for (const { id, messages } of await takeOverdueMessages(this.ledger.db)) void this.ledger.deliver(messages, id);
    },
  };

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly transitions: Transitions,
    private readonly replays: Replays,
  ) {
    transitions.onWake = (inMs) => this.wake(inMs);
    platform.inbox.onChange('replays', () => this.wake());
  }

  onModuleInit(): void {
    this.loop.start();
  }

  onModuleDestroy(): Promise<void> {
    return this.loop.stop();
  }

  wake(inMs = 0): void {
    this.loop.wake(inMs);
  }

  private async runDue(): Promise<number> {
    // What is due would only pile up in memory as messages that cannot be sent.
    if (!this.platform.bus.available) return POLL_MS;
    let restMs = Infinity;
    for (const [name, dueInMs] of Object.entries(await readAgenda(this.ledger.db)) as [keyof Agenda, number | null][]) {
      if (dueInMs === null) continue;
      try {
        if (dueInMs <= 0) await this.jobs[name]();
        restMs = Math.min(restMs, Math.max(dueInMs, BUSY_MS));
      } catch (error) {
        reportFailure(`run due ${name}`, error);
      }
    }
    return Math.min(restMs, untilTick(POLL_MS));
  }
}
