import type { Charge } from '#budgets';
import type { HotState } from '#state';

/** A counter in hot state outlives its last use by this. */
export const ACCOUNT_TTL_MS = 86_400_000;

/** Adds first and looks after, so that parallel callers cannot overshoot together. Takes all of the charges or none. */
export async function takeCharges(
  hot: HotState,
  charges: readonly Charge[],
): Promise<{ charge: Charge; used: number } | undefined> {
  const sums = await addCharges(hot, charges, 1);
  const over = charges.findIndex(({ limit }, index) => sums[index]! > limit);
  if (over < 0) return undefined;
  await addCharges(hot, charges, -1);
  const charge = charges[over]!;
  return { charge, used: Math.min(charge.limit, sums[over]! - charge.amount) };
}

export function addCharges(hot: HotState, charges: readonly Charge[], times: number): Promise<number[]> {
  return Promise.all(charges.map(({ counter, amount }) => hot.add(`used:${counter}`, amount * times, ACCOUNT_TTL_MS)));
}
