import { crc32 } from 'node:zlib';
import type { JobOwner } from '#host';
import { stringifyJson } from '#json';
import { toWire, type Answer, type Ask } from '#runtime';
import { deferred, within } from '#support';
import { invalid, Problem } from '../http/problem.js';
import type { Command, Idle } from './commands.js';
import { AGAIN, DONE, HOLD_MS, type Reply } from './reply.js';

/** Answers are kept for repeated requests; beyond this much, the oldest are forgotten. */
const MAX_KEPT_LENGTH = 8 * 2 ** 20;
const ENTRY_LENGTH = 200;

interface Taken {
  checksum: number;
  reply: Promise<Reply>;
  length: number;
}

const replyOf = (answer: Answer, answered?: number): Reply => ({
  status: 200,
  body: stringifyJson({ ...toWire(answer), answered }),
});

/** The asks of one lease. Each `seq` reaches the host once, however often it is sent. */
export class Conversation {
  private lastSeq = 0;
  private moved = deferred();
  private readonly taken = new Map<number, Taken>();
  private keptLength = 0;
  private readonly unanswered = new Set<(reply: Reply) => void>();
  private readonly stepKeys = new Set<string>();
  private answers = 0;
  private pending = 0;
  /** The host answers a pending ask only from within `idle`. */
  private answerToIdle: Reply | undefined;
  private ending: Reply | undefined;

  constructor(private readonly owner: JobOwner) {}

  isTurnOf(seq: number): boolean {
    return seq <= this.lastSeq + 1 || this.ending !== undefined;
  }

  /** False if the asks before it have not all come in time. */
  async turnOf(seq: number): Promise<boolean> {
    const endsAt = performance.now() + HOLD_MS;
    while (!this.isTurnOf(seq) && performance.now() < endsAt)
      await within(endsAt - performance.now(), this.moved.promise);
    return this.isTurnOf(seq);
  }

  async ask({ seq, ask, batched }: Command & { action: 'ask' }): Promise<Reply> {
    const checksum = crc32(JSON.stringify(ask));
    const taken = seq > this.lastSeq ? this.take(seq, ask, batched, checksum) : this.taken.get(seq);
    if (taken?.checksum !== checksum) {
      const cause = taken ? 'was used for a different ask' : `is below ${this.lastSeq}, and no answer to it is kept`;
      throw new Problem(409, 'SEQ_CONFLICT', `seq ${seq} ${cause}. Number the asks of a lease upwards from 1.`);
    }
    return (await within(HOLD_MS, taken.reply)) ?? AGAIN;
  }

  end(reply: Reply): void {
    this.ending = reply;
    for (const answer of this.unanswered) answer(reply);
    this.moved.resolve();
  }

  private take(seq: number, ask: Ask | Idle, batched: boolean, checksum: number): Taken {
    // A scope becomes part of the identity of a write, so it cannot be the executor's own invention.
    if (ask.scope !== undefined && !this.stepKeys.has(ask.scope))
      throw invalid('scope', 'must be the key that a step of this lease was given.');
    const { promise, resolve } = deferred<Reply>();
    const taken: Taken = { checksum, reply: promise, length: 0 };
    const answer = (reply: Reply): void => {
      this.unanswered.delete(answer);
      this.keep(taken, reply);
      resolve(reply);
    };
    this.taken.set(seq, taken);
    this.unanswered.add(answer);
    this.lastSeq = seq;
    this.moved.resolve();
    this.moved = deferred();
    if (ask.op === 'idle') answer(ask.heard === this.answers ? this.idle() : DONE);
    else this.pass(seq, ask, batched, answer);
    return taken;
  }

  private pass(seq: number, ask: Ask, batched: boolean, answer: (reply: Reply) => void): void {
    let wasPending = false;
    this.owner.ask(ask, (given) => {
      this.answers++;
      if (given.run !== undefined) this.stepKeys.add(given.run);
      if (wasPending) this.pending--;
      if (given.pending) this.pending++;
      if (wasPending && batched) this.answerToIdle = replyOf(given, seq);
      else if (!given.pending || batched) answer(replyOf(given));
      // An executor that blocks on each ask has nothing else to do.
      else setImmediate(() => this.idleUntilAnswered(answer));
      wasPending = given.pending === true;
    });
    if (ask.op === 'stream') answer(this.ending ?? DONE);
  }

  private idleUntilAnswered(answer: (reply: Reply) => void): void {
    for (let turns = this.pending; turns > 0 && this.unanswered.has(answer); turns--) this.idle();
  }

  /** Has the host answer one pending ask, or suspend the run. */
  private idle(): Reply {
    this.answerToIdle = undefined;
    if (this.pending > 0) this.owner.idle();
    return this.ending ?? this.answerToIdle ?? DONE;
  }

  private keep(taken: Taken, { body }: Reply): void {
    const length = ENTRY_LENGTH + body.length;
    this.keptLength += length - taken.length;
    taken.length = length;
    for (const [seq, old] of this.taken) {
      if (this.keptLength <= MAX_KEPT_LENGTH) break;
      if (old.length === 0) continue;
      this.taken.delete(seq);
      this.keptLength -= old.length;
    }
  }
}
