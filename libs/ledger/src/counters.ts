import type { Charge } from '#budgets';
import type { Sql } from '#state';
import { rowsOf } from './sql.js';

type Change = Pick<Charge, 'counter' | 'amount'>;

const CHANGES = rowsOf<Change>({
  name: ['text', ({ counter }) => counter],
  amount: ['bigint', ({ amount }) => amount],
});

/** Adds to counters, creating and locking them in name order, and returns their values. */
export async function addToCounters(sql: Sql, changes: readonly Change[]): Promise<Map<string, number>> {
  if (changes.length === 0) return new Map();
  const rows = await sql.query<{ name: string; used: number }>(
    `INSERT INTO counters SELECT name, sum(amount) FROM ${CHANGES.from} GROUP BY name ORDER BY name
     ON CONFLICT (name) DO UPDATE SET used = counters.used + excluded.used RETURNING name, used`,
    CHANGES.parameters(changes),
  );
  return new Map(rows.map(({ name, used }) => [name, used]));
}

export interface Refusal {
  charge: Charge;
  used: number;
}

/** Counters held under a transaction's lock, so that many requests are judged for two statements. */
export class LockedCounters {
  private readonly taken: Charge[] = [];

  private constructor(private readonly used: Map<string, number>) {}

  static async lock(sql: Sql, charges: readonly Charge[]): Promise<LockedCounters> {
    return new LockedCounters(
      await addToCounters(
        sql,
        charges.map(({ counter }) => ({ counter, amount: 0 })),
      ),
    );
  }

  /** Takes all of the charges, or none and says which did not fit. */
  take(charges: readonly Charge[]): Refusal | undefined {
    const charge = charges.find(({ counter, amount, limit }) => this.used.get(counter)! + amount > limit);
    if (charge) return { charge, used: this.used.get(charge.counter)! };
    for (const { counter, amount } of charges) this.used.set(counter, this.used.get(counter)! + amount);
    this.taken.push(...charges);
    return undefined;
  }

  async save(sql: Sql): Promise<void> {
    await addToCounters(sql, this.taken);
  }
}

/** One write's part of a quota. */
export interface Share {
  /** The counter that remembers whether it has been given back. */
  once: string;
  /** The holder's first, if there is one. */
  counters: string[];
}

/** For a transaction. A holder who has taken nothing frees no stock. */
export async function giveBackOnce(sql: Sql, { once, counters }: Share): Promise<void> {
  const locks = counters.map((counter) => ({ counter, amount: 0 }));
  const used = await addToCounters(sql, [{ counter: once, amount: 1 }, ...locks]);
  if (used.get(once) !== 1 || used.get(counters[0]!) === 0) return;
  await addToCounters(
    sql,
    counters.filter((counter) => used.get(counter)! > 0).map((counter) => ({ counter, amount: -1 })),
  );
}
