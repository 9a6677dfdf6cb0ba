import { Roster } from '#roster';
import type { Answer, Job, ToExecutor, ToHost } from '#runtime';
import type { JobOwner, RunningJob } from './runner.js';

export interface Slot {
  agent: string;
  owner: JobOwner;
  answers: number;
}

/** The host's end of the line to one Runtime. */
export class Channel {
  readonly slots = new Roster<number, Slot>();
  private lastSlot = 0;
  private outbox: ToExecutor[] = [];
  private post: ((messages: ToExecutor[]) => void) | undefined;

  /** Jobs started before this wait for it. */
  connect(post: (messages: ToExecutor[]) => void): void {
    this.post = post;
    this.flush();
  }

  start(job: Job, owner: JobOwner): RunningJob {
    const slot = (this.lastSlot = (this.lastSlot % (2 ** 31 - 1)) + 1);
    this.slots.set(slot, { agent: job.agent, owner, answers: 0 });
    this.send({ type: 'start', slot, job });
    return { abort: (reason) => this.slots.delete(slot) && this.send({ type: 'abort', slot, reason }) };
  }

  receive(messages: readonly ToHost[]): void {
    for (const message of messages) {
      const slot = this.slots.get(message.slot);
      if (!slot) continue;
      if (message.type === 'ask') {
        slot.owner.ask(message.what, (answer) => this.answer(message.slot, message.ask, answer));
      } else if (message.type === 'end') {
        this.slots.delete(message.slot);
        slot.owner.ended(message.ending);
      } else if (message.heard === slot.answers) slot.owner.idle();
    }
  }

  private answer(number: number, ask: number, answer: Answer): void {
    const slot = this.slots.get(number);
    if (!slot || ask === 0) return;
    slot.answers++;
    this.send({ type: 'answer', slot: number, ask, answer });
  }

  private send(message: ToExecutor): void {
    if (this.outbox.push(message) === 1) setImmediate(() => this.flush());
  }

  private flush(): void {
    if (!this.post || this.outbox.length === 0) return;
    const messages = this.outbox;
    this.outbox = [];
    for (const { type, slot } of messages) if (type === 'start') this.slots.get(slot)?.owner.started();
    this.post(messages);
  }
}
