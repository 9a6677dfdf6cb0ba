import { permanent } from '#events';
import type { JobOwner } from '#host';
import { stringifyJson, type JsonText } from '#json';
import { taskOf, type Job } from '#runtime';
import { deferred, within } from '#support';
import type { Command } from './commands.js';
import { Conversation } from './conversation.js';
import { AGAIN, DONE, HOLD_MS, leaseEnded, LOST, type Reply } from './reply.js';

export const HEARTBEATS_PER_LEASE = 3;
const FINISHED = leaseEnded(permanent('REPORTED', 'The run has been reported or released.'));

/** A lease and its task as the executor gets it. */
export interface Leased {
  lease: string;
  task: JsonText;
}

/** The reply to a command about a lease that ended with `ending`. A report or release that is repeated succeeds again. */
export function replyAfter(ending: Reply, { action }: Command): Reply {
  return ending === FINISHED && (action === 'report' || action === 'release') ? DONE : ending;
}

/** One job, from the moment it waits for a poller to its end. */
export class Lease {
  private isHandedOut = false;
  private silentMs = 0;
  private asks: Conversation | undefined;
  private ending: Reply | undefined;
  private readonly ended = deferred<Reply>();

  constructor(
    readonly id: string,
    private readonly job: Job,
    private readonly owner: JobOwner,
    private readonly leaseMs: number,
    private readonly onEnd: (ending: Reply) => void,
  ) {}

  handOut(): Leased {
    this.isHandedOut = true;
    this.silentMs = 0;
    this.owner.started();
    return { lease: this.id, task: this.task() };
  }

  async take(command: Command): Promise<Reply> {
    this.silentMs = 0;
    const seq = command.action === 'report' || (command.action === 'ask' && command.batched) ? (command.seq ?? 0) : 0;
    if (seq > 1 && !this.conversation.isTurnOf(seq) && !(await this.conversation.turnOf(seq))) return AGAIN;
    if (this.ending) return replyAfter(this.ending, command);
    switch (command.action) {
      case 'ask':
        return this.conversation.ask(command);
      case 'task':
        return { status: 200, body: this.task() };
      case 'heartbeat': {
        const holdMs = Math.min(command.waitMs, this.leaseMs / HEARTBEATS_PER_LEASE, HOLD_MS);
        return (await within(holdMs, this.ended.promise)) ?? DONE;
      }
      default:
        this.end(FINISHED);
        if (command.action === 'report') this.owner.ended(command.ending);
        else this.owner.lost(false);
        return DONE;
    }
  }

  age(elapsedMs: number): void {
    if ((this.silentMs += elapsedMs) > this.leaseMs) this.giveBack();
  }

  /** It costs no attempt. A task that was handed out may be what killed its executor, so that is counted. */
  giveBack(): void {
    this.end(LOST);
    this.owner.lost(this.isHandedOut);
  }

  end(ending: Reply): void {
    if (this.ending) return;
    this.ending = ending;
    this.asks?.end(ending);
    this.ended.resolve(ending);
    this.onEnd(ending);
  }

  private get conversation(): Conversation {
    return (this.asks ??= new Conversation(this.owner));
  }

  private task(): JsonText {
    return stringifyJson(taskOf(this.job, this.id, this.leaseMs));
  }
}
