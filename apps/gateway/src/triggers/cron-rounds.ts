import type { Outgoing } from '#flows';
import { lockCronMarks, saveCronMarks, type Ledger } from '#ledger';
import { Batcher } from '#support';
import type { CronMark } from '#triggers';

export interface TurnRequest {
  triggerId: string;
  /** Its mark if the ledger has none. */
  fresh: CronMark;
  /** Undefined if the turn is another replica's. */
  take(mark: CronMark, nowMs: number): { mark: CronMark; messages: Outgoing[] } | undefined;
}

export interface TurnTaken {
  /** The ledger's clock, and this process's when that was read. */
  nowMs: number;
  clockReadAt: number;
  hadTurn: boolean;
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
      const taken = requests.map(({ triggerId, take }): TurnTaken => {
        try {
          const turn = take(marks.get(triggerId)!, nowMs);
          if (turn) marks.set(triggerId, turn.mark);
          messages.push(...(turn?.messages ?? []));
          return { ...clock, hadTurn: turn !== undefined };
        } catch (error) {
          return { ...clock, hadTurn: false, error };
        }
      });
      await saveCronMarks(sql, marks);
      return taken;
    }),
  );
}
