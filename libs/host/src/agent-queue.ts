import { PRIORITIES, type Priority } from '#events';
import { Fifo } from '#support';

const LOW_FIRST: Priority[] = ['low', 'high', 'normal'];
const NORMAL_FIRST: Priority[] = ['normal', 'high', 'low'];

/** Decides which of one agent's tasks gets the next free slot. */
export class AgentQueue<T> {
  private readonly waiting: Record<Priority, Fifo<T>> = { high: new Fifo(), normal: new Fifo(), low: new Fifo() };
  private active = 0;
  private activeBelowHigh = 0;
  private turn = 0;

  constructor(
    public concurrency: number,
    private readonly reservedHigh = 0,
  ) {}

  /** How many tasks could take a slot now. */
  get startable(): number {
    const { high, normal, low } = this.waiting;
    const belowHigh = Math.min(normal.length + low.length, this.concurrency - this.reservedHigh - this.activeBelowHigh);
    return Math.min(high.length + Math.max(0, belowHigh), this.concurrency - this.active);
  }

  get isEmpty(): boolean {
    return PRIORITIES.every((priority) => this.waiting[priority].length === 0);
  }

  /** One more task of any priority would start at once. */
  get hasRoom(): boolean {
    return this.isEmpty && this.active < this.concurrency - this.reservedHigh;
  }

  clear(): void {
    for (const priority of PRIORITIES) this.waiting[priority] = new Fifo();
  }

  add(priority: Priority, item: T): void {
    this.waiting[priority].push(item);
  }

  /** Takes a slot. High goes first, but of every twenty turns low has one and normal three, so that neither starves. */
  next(): [T, Priority] | undefined {
    if (this.active >= this.concurrency) return undefined;
    const turn = (this.turn + 1) % 20;
    const open = this.activeBelowHigh < this.concurrency - this.reservedHigh;
    const order = turn === 0 ? LOW_FIRST : turn % 5 === 0 ? NORMAL_FIRST : PRIORITIES;
    const priority = order.find((candidate) => this.waiting[candidate].length > 0 && (open || candidate === 'high'));
    if (!priority) return undefined;
    // Turns that only high could have had are not counted, or they could use up every one of low's.
    if (open) this.turn = turn;
    this.active++;
    if (priority !== 'high') this.activeBelowHigh++;
    return [this.waiting[priority].shift()!, priority];
  }

  free(priority: Priority): void {
    this.active--;
    if (priority !== 'high') this.activeBelowHigh--;
  }
}
