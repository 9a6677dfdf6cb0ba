import { Roster } from '#roster';
import type { AgentExecutor } from '#sdk';
import { Invocation } from './invocation.js';
import type { ToExecutor, ToHost } from './protocol.js';

export { Invocation, type Within } from './invocation.js';

/** Runs executors for a host, with which it trades one batch of messages per turn. */
export class Runtime {
  private readonly invocations = new Roster<number, Invocation>();
  private outbox: ToHost[] = [];

  constructor(
    private readonly executors: ReadonlyMap<string, AgentExecutor>,
    private readonly post: (messages: ToHost[]) => void,
    /** Told which slot's code is about to run. */
    private readonly onEnter?: (slot: number) => void,
  ) {}

  get size(): number {
    return this.invocations.size;
  }

  receive(messages: readonly ToExecutor[]): void {
    for (const message of messages) {
      const { slot } = message;
      this.onEnter?.(slot);
      if (message.type === 'start') {
        const invocation = new Invocation(slot, message.job, this.send);
        this.invocations.set(slot, invocation);
        invocation.start(this.executors.get(message.job.agent));
      } else if (message.type === 'answer') this.invocations.get(slot)?.answer(message.ask, message.answer);
      else {
        this.invocations.get(slot)?.abort(message.reason);
        this.invocations.delete(slot);
      }
    }
  }

  private readonly send = (message: ToHost): void => {
    if (message.type === 'end') this.invocations.delete(message.slot);
    if (this.outbox.push(message) > 1) return;
    setImmediate(() => {
      const messages = this.outbox;
      this.outbox = [];
      this.post(messages);
    });
  };
}
