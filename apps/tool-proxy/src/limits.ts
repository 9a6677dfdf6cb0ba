import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { ToolConfig } from '#config';
import { Platform, takeTurn } from '#platform';
import { deferred, sleep, within, type Deferred } from '#support';
import type { Withdrawal } from './incoming.js';

export interface Permit {
  waited: boolean;
  leave(): void;
}

/** A call waits here this long at most. Beyond that its run is parked, and frees its slot. */
const MAX_TURN_WAIT_MS = 2000;
const MAX_SLOT_WAIT_MS = 5000;
/** Another replica's freed slot is noticed within this; this replica's own, at once. */
const SLOT_POLL_MS = 20;
/** A dead replica's slots free themselves after this. A live one renews its own. */
const SLOT_TTL_MS = 9000;
export const UNLIMITED: Permit = { waited: false, leave: () => undefined };

/** Rate and concurrency limits, across all replicas. */
@Injectable()
export class Limits {
  /** Per tool: the end of this replica's queue for a slot, and what wakes its head. */
  private readonly queues = new Map<string, { last: Promise<unknown>; length: number; freed?: Deferred<void> }>();

  constructor(private readonly platform: Platform) {}

  async enter(config: ToolConfig, withdrawal: Withdrawal): Promise<Permit | { laterMs: number }> {
    const { toolId, maxConcurrency, rateLimitPerSec } = config;
    const slot = maxConcurrency === undefined ? UNLIMITED : await this.takeSlot(toolId, maxConcurrency, withdrawal);
    if (!slot) return { laterMs: Math.round(MAX_SLOT_WAIT_MS * Math.random()) };
    if (rateLimitPerSec === undefined) return slot;

    const turn = await takeTurn(this.platform.hot, toolId, rateLimitPerSec, MAX_TURN_WAIT_MS);
    if ('laterMs' in turn) {
      slot.leave();
      return turn;
    }
    if (turn.waitMs > 0) await sleep(turn.waitMs, withdrawal.signal);
    return { waited: slot.waited || turn.waitMs > 0, leave: slot.leave };
  }

  private async takeSlot(toolId: string, limit: number, withdrawal: Withdrawal): Promise<Permit | undefined> {
    const { hot } = this.platform;
    const [key, holder] = [`slots:${toolId}`, randomUUID()];
    const queue = this.queues.get(toolId) ?? { last: Promise.resolve(), length: 0 };
    this.queues.set(toolId, queue);
    const take = (): Promise<boolean> => hot.takeSlot(key, holder, limit, SLOT_TTL_MS);

    const waited = queue.length > 0 || !(await take());
    if (waited) {
      const givesUpAt = performance.now() + MAX_SLOT_WAIT_MS;
      queue.length++;
      const taken = queue.last.then(async () => {
        while (!withdrawal.withdrawn && performance.now() < givesUpAt) {
          const { promise } = (queue.freed = deferred());
          if (await take()) return true;
          await within(SLOT_POLL_MS, promise);
        }
        return false;
      });
      queue.last = taken;
      if (!(await taken.finally(() => queue.length--))) return undefined;
    }
    const renewal = setInterval(() => void take(), SLOT_TTL_MS / 3).unref();
    return {
      waited,
      leave() {
        clearInterval(renewal);
        void hot.freeSlot(key, holder);
        queue.freed?.resolve();
      },
    };
  }
}
