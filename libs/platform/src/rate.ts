import type { HotState } from '#state';

/**
 * A turn under a rate that all replicas share: either how long to wait for it here, or, if that would be over
 * `maxWaitMs`, when to come back and ask again.
 */
export async function takeTurn(
  hot: HotState,
  name: string,
  perSec: number,
  maxWaitMs: number,
): Promise<{ waitMs: number } | { laterMs: number }> {
  const turn = await hot.takeTurn(`rate:${name}`, 1000 / perSec, maxWaitMs);
  if (turn.taken) return { waitMs: turn.waitMs };
  // A second line spreads the times at which parked runs come back, so that they do not all return at once.
  const { waitMs } = await hot.takeTurn(`rate-queue:${name}`, 1000 / perSec, 2 ** 40);
  return { laterMs: Math.ceil(waitMs + turn.waitMs - maxWaitMs / 2) };
}
