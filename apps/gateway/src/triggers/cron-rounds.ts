import type { Outgoing } from '#flows';
import { lockCronMarks, saveCronMarks, tickWebSources, type Ledger } from '#ledger';
import { Batcher } from '#support';
import type { CronMark } from '#triggers';

/** What a turn's ticks cause, which commits with its mark. */
export interface Effects {
  messages?: Outgoing[];
  collect?: { source: string; intervalSec: number };
}

export interface TurnRequest {
  triggerId: string;
  /** Its mark if the ledger has none. */
  fresh: CronMark;
  /** Undefined if the turn is another replica's. */
  take(mark: CronMark, nowMs: number): (Effects & { mark: CronMark }) | undefined;
}

export interface TurnTaken {
  /** The ledger's clock, and this process's when that was read. */
  nowMs: number;
  clockReadAt: number;
  /** Unset if the turn was not taken. */
  mark?: CronMark;
  /** What `take` threw, which fails that schedule alone. */
  error?: unknown;
}

export type CronRounds = Batcher<TurnRequest, TurnTaken>;

/** Schedules tend to tick together, so those that are due share a transaction, and their events a write. */
export function cronRounds(ledger: Ledger): CronRounds {
  return new Batcher((requests) =>
    ledger.transact(async (sql, messages) => {
      const { marks, nowMs } = await lockCronMarks(
        sql,
        new Map(requests.map(({ triggerId, fresh }) => [triggerId, fresh])),
      );
      const clock = { nowMs, clockReadAt: performance.now() };
      const collected: NonNullable<Effects['collect']>[] = [];
      const taken = requests.map(({ triggerId, take }): TurnTaken => {
        try {
          const turn = take(marks.get(triggerId)!, nowMs);
          if (turn) marks.set(triggerId, turn.mark);
          messages.push(...(turn?.messages ?? []));
          if (turn?.collect) collected.push(turn.collect);
          return { ...clock, mark: turn?.mark };
        } catch (error) {
          return { ...clock, error };
        }
      });
      if (collected.length > 0) await tickWebSources(sql, collected);
      await saveCronMarks(sql, marks);
      return taken;
    }),
  );
}
