import { permanent, type ReachError } from '#events';
import { RawJson } from '#json';
import {
  fromWire,
  toWire,
  type Answer,
  type Ask,
  type Ending,
  type LeaseEnded,
  type ToExecutor,
  type ToHost,
  type WireAnswer,
  type WireTask,
} from '#runtime';
import { log, sleep } from '#support';
import { isTemporary, type Answered, type Gateway } from './gateway.js';

/** Most runs are over by then, and need no heartbeat. */
const FIRST_HEARTBEAT_MS = 250;
const MAX_PAUSE_MS = 1000;
const UNREACHABLE = permanent('LEASE_LOST', 'No gateway answered for as long as the lease lasts.');

/** Carries one invocation's messages to its lease, and the answers back. */
export class LeasedRun {
  private lastSeq = 0;
  /** The invocation's number for each ask that is pending, by `seq`. */
  private readonly pending = new Map<number, number>();
  private isOver = false;
  /** Since when no message about this lease has been answered. */
  private failingSince = Infinity;
  private readonly firstHeartbeat: NodeJS.Timeout;

  constructor(
    private readonly gateway: Gateway,
    private readonly slot: number,
    private readonly task: Pick<WireTask, 'lease' | 'leaseMs'>,
    private readonly about: object,
    private readonly tell: (message: ToExecutor) => void,
    private readonly onOver: () => void,
  ) {
    this.firstHeartbeat = setTimeout(() => void this.keepAlive(), Math.min(FIRST_HEARTBEAT_MS, task.leaseMs / 4));
  }

  take(message: ToHost): void {
    if (message.type === 'end') void this.report(++this.lastSeq, message.ending);
    else if (message.type === 'idle') void this.ask(0, { op: 'idle', heard: message.heard });
    else if (message.what.op === 'log') this.log(message.what);
    else void this.ask(message.ask, toWire(message.what));
  }

  async release(reason: ReachError): Promise<void> {
    this.abort(reason);
    await this.send({ action: 'release' });
    this.finish();
  }

  private async ask(number: number, what: object): Promise<void> {
    const seq = ++this.lastSeq;
    const answered = await this.send({ action: 'ask', seq, ...what });
    if (!answered) return;
    if (answered.status !== 200) return this.refused(seq, answered);
    const { answered: earlier, ...answer } = answered.body as WireAnswer;
    const ask = earlier === undefined ? number : this.pending.get(earlier)!;
    if (answer.pending) this.pending.set(seq, number);
    if (ask !== 0) this.tell({ type: 'answer', slot: this.slot, ask, answer: fromWire<Answer>(answer) });
  }

  private async report(seq: number, ending: Ending): Promise<void> {
    const result =
      ending.kind === 'failed'
        ? { success: false, error: ending.error }
        : {
            ...ending,
            kind: undefined,
            changes: undefined,
            resourceChanges: ending.changes,
            output: ending.output && new RawJson(ending.output),
          };
    const answered = await this.send({ action: 'report', seq, ...result });
    if (answered && answered.status !== 200 && ending.kind === 'returned') return this.refused(seq, answered);
    this.finish();
  }

  /** A refused message did not use up its `seq`, so the run's failure takes its place. */
  private refused(seq: number, { status, body }: Answered): Promise<void> {
    const error = permanent(status === 413 ? 'TOO_LARGE' : (body.code ?? 'INVALID_REQUEST'), String(body.detail));
    this.abort(error);
    return this.report(seq, { kind: 'failed', error });
  }

  /** The gateway holds each heartbeat for a while, and answers at once if the run is taken away. */
  private async keepAlive(): Promise<void> {
    while ((await this.send({ action: 'heartbeat', waitMs: this.task.leaseMs }))?.status === 200);
  }

  /** Sends until it is answered, which is harmless. Undefined once the lease has ended. */
  private async send(item: object): Promise<Answered | undefined> {
    for (let failures = 0; !this.isOver;) {
      const answered = await this.gateway.send({ lease: this.task.lease, ...item });
      const { status, body } = answered;
      this.failingSince = isTemporary(answered) ? Math.min(this.failingSince, performance.now()) : Infinity;
      if (status === 410) this.end((body as unknown as LeaseEnded).reason);
      else if (status === 401 || status === 403 || status === 404)
        this.end(permanent('LEASE_LOST', String(body.detail)));
      else if (status === 202) failures = 0;
      else if (!isTemporary(answered)) return this.isOver ? undefined : answered;
      else if (performance.now() - this.failingSince > this.task.leaseMs) this.end(UNREACHABLE);
      else await sleep(Math.min(MAX_PAUSE_MS, 25 * 2 ** failures++));
    }
    return undefined;
  }

  private log({ level, message, fields }: Ask & { op: 'log' }): void {
    log[level]({ ...this.about, data: fields && (JSON.parse(fields) as unknown) }, '%s', message);
  }

  private abort(reason: ReachError): void {
    this.tell({ type: 'abort', slot: this.slot, reason });
  }

  private end(reason: ReachError): void {
    this.abort(reason);
    this.finish();
  }

  private finish(): void {
    if (this.isOver) return;
    this.isOver = true;
    clearTimeout(this.firstHeartbeat);
    this.onOver();
  }
}
