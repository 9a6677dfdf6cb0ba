/** Gateways repeat an offer several times within this. */
const OFFER_TTL_MS = 1000;
/** A gateway with work of its own still takes from others this often, or one that nobody polls would never be served. */
const TURN_MS = 100;

/** The other gateways that hold tasks of one agent which their own pollers are not taking. */
export class Offers {
  /** In the order in which they are to be served. */
  private readonly byAddress = new Map<string, { count: number; until: number }>();
  private takenAt = -Infinity;

  note(address: string, count: number, nowMs: number): void {
    for (const [other, { until }] of this.byAddress) if (until <= nowMs) this.byAddress.delete(other);
    if (count > 0) this.byAddress.set(address, { count, until: nowMs + OFFER_TTL_MS });
    else this.byAddress.delete(address);
  }

  /** The gateway that a poller for `max` tasks should go to, if any. */
  take(max: number, hasOwnWork: boolean, nowMs: number): string | undefined {
    if (hasOwnWork && nowMs - this.takenAt < TURN_MS) return undefined;
    for (const [address, { count, until }] of this.byAddress) {
      this.byAddress.delete(address);
      if (until <= nowMs) continue;
      if (count > max) this.byAddress.set(address, { count: count - max, until });
      this.takenAt = nowMs;
      return address;
    }
    return undefined;
  }
}
