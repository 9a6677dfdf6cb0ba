import { Batcher } from '#support';

/** With fewer under way, a sending would wait long for little company. */
const MANY = 100;
/** A group is full at this share of those under way, so waiting for it adds about a sixteenth to a call's time. */
const FULL_SHARE = 1 / 8;
const LONGEST_WAIT_MS = 15;

/** Lets one tool's sendings that end one by one go on together, to share a commit and a record on the bus. */
export class Company {
  private underWay = 0;
  private waiting = 0;
  private readonly ended = new Batcher<undefined>(async () => void (this.waiting = 0), { gapMs: LONGEST_WAIT_MS });

  join(): void {
    this.underWay++;
  }

  /** Undefined if it should go on at once. */
  leave(): Promise<unknown> | undefined {
    const isOneOfMany = this.underWay-- >= MANY;
    if (!isOneOfMany && this.waiting === 0) return undefined;
    if (++this.waiting >= this.underWay * FULL_SHARE || !isOneOfMany) this.ended.hurry();
    return this.ended.join(undefined);
  }
}
