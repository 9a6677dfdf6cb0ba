import type { Delivery } from '#bus';
import { encodeInput, TOPICS, toLedger, type Input, type Lease, type Outcome, type Task } from '#flows';
import type { Host } from './host.js';

/** A run still going after this takes a lease, which frees its offset. The lease is renewed as it makes progress. */
const LEASE_AFTER_MS = 1000;
/** Renewing a lease that has not changed finds out whether the run was taken away unheard. */
const RENEW_MS = 30_000;

/** What keeps a task this host's until its outcome is safe: an uncommitted offset at first, and later a lease. */
export class Tenure {
  offsetFreed = false;
  readonly deliveries: Delivery[];
  private renewAt = performance.now() + LEASE_AFTER_MS;
  private leases = 0;
  private leasedAt = 0;
  /** The ledger has dispatched this run, in this task or in a twin of it, and waits to hear of it. */
  private parked: boolean;

  constructor(
    private readonly host: Host,
    private readonly task: Task,
    delivery: Delivery,
  ) {
    this.deliveries = [delivery];
    this.parked = task.flow.parked === true;
  }

  get wasRedelivered(): boolean {
    return this.deliveries[0]!.redelivered;
  }

  /** The ledger waits for this host, through a lease or a twin, even if the task itself is out of date. */
  get isAwaited(): boolean {
    return this.leases > 0 || this.parked !== !!this.task.flow.parked;
  }

  /** The bus delivered the same task again. */
  adopt(delivery: Delivery, { flow }: Task): void {
    this.parked ||= flow.parked === true;
    if (this.offsetFreed) delivery.ack();
    else this.deliveries.push(delivery);
  }

  started(): void {
    if (this.leases > 0) this.renewAt = performance.now() + RENEW_MS;
  }

  isLeaseDue(nowMs: number, hasProgress = false): boolean {
    return nowMs >= this.renewAt || (this.leases > 0 && hasProgress && nowMs >= this.leasedAt + LEASE_AFTER_MS);
  }

  lease(nowMs: number, terms: Pick<Lease, 'startedAt' | 'spans' | 'ask'>): void {
    const { platform, address } = this.host;
    const { flow, snapshot, run } = this.task;
    const input: Input = { kind: 'lease', run, epoch: flow.runs[run]!.epoch, host: address, ...terms };
    const sent = platform.send(
      toLedger({ id: flow.id, input, snapshot: this.parked || this.leases > 0 ? undefined : snapshot }),
    );
    this.renewAt = nowMs + (terms.ask ? Math.min(LEASE_AFTER_MS * 2 ** (this.leases + 1), RENEW_MS) : RENEW_MS);
    this.leasedAt = nowMs;
    this.leases++;
    platform.inBackground(
      'take a lease',
      sent.then(() => this.freeOffset()),
    );
  }

  report(input: Outcome): Promise<unknown> {
    const { platform } = this.host;
    const { flow, snapshot, run, returnKey } = this.task;
    if (this.parked || this.leases > 0) return platform.send(toLedger({ id: flow.id, input }));
    const outgoing = { topic: TOPICS.outcomes, message: encodeInput({ id: flow.id, input, snapshot }), key: returnKey };
    const isLast = input.result.kind === 'succeeded' && run === flow.runs.length - 1;
    return isLast && !flow.notify && !flow.lineage?.spawn ? platform.sendUnhurried(outgoing) : platform.send(outgoing);
  }

  private freeOffset(): void {
    this.offsetFreed = true;
    for (const delivery of this.deliveries) delivery.ack();
  }
}
