import type { Memo, Recalled } from '#calls';
import type { ReachError } from '#events';
import { Stopped, type Asks } from './asks.js';

/** Memos beyond this much are saved on their own, since a write's message must hold its arguments too. */
const MAX_BATCH_LENGTH = 256 * 1024;

/** What earlier executions of the run saved, and what this one has learned since it last saved. */
export class Memory {
  private recalled: Map<string, Recalled> | undefined;
  private recalling: Promise<void> | undefined;
  private unsaved: Memo[] = [];

  constructor(private readonly asks: Asks) {}

  get unread(): boolean {
    return this.asks.execution.mayHavePast && !this.recalled;
  }

  get wasRecalled(): boolean {
    return this.recalled !== undefined;
  }

  get hasUnsaved(): boolean {
    return this.unsaved.length > 0;
  }

  recall(): Promise<void> {
    return (this.recalling ??= (async () => {
      const recalled = new Map<string, Recalled>();
      for (let afterKey: string | undefined = ''; afterKey !== undefined;) {
        const { reply } = await this.asks.request({ op: 'recall', afterKey });
        if (reply.kind !== 'recalled') this.refused(reply);
        for (const entry of reply.entries) recalled.set(entry.key, entry);
        afterKey = reply.afterKey;
      }
      this.recalled = recalled;
    })());
  }

  /** A write of unknown outcome has nothing to replay; asking for it counts as coming back to it. */
  replay(key: string): Recalled | undefined {
    const entry = this.recalled?.get(key);
    if (entry?.kind !== 'unknown') return entry;
    this.recalled!.delete(key);
    return undefined;
  }

  keysUnder(prefix: string): string[] {
    return [...(this.recalled?.keys() ?? [])].filter((key) => key.startsWith(prefix));
  }

  /** The tool of a write that may have happened, and that this execution never came back to. */
  unrepeatedUnknownWrite(): string | undefined {
    return this.recalled && [...this.recalled.values()].find(({ kind }) => kind === 'unknown')?.value;
  }

  note(memo: Memo): void {
    this.unsaved.push(memo);
  }

  /** The unsaved memos, if they are few enough to go along with a request. Tell `saved` once they are stored. */
  get riders(): Memo[] | undefined {
    return this.batchSize() === this.unsaved.length ? [...this.unsaved] : undefined;
  }

  saved(memos: readonly Memo[]): void {
    if (memos.length === 0) return;
    const stored = new Set(memos);
    this.unsaved = this.unsaved.filter((memo) => !stored.has(memo));
  }

  /** Stores everything noted before this call. */
  async save(): Promise<void> {
    const last = this.unsaved.at(-1);
    while (last && this.unsaved.includes(last)) {
      const memos = this.unsaved.slice(0, Math.max(1, this.batchSize()));
      const { reply } = await this.asks.request({ op: 'save', memos });
      if (reply.kind !== 'done') this.refused(reply);
      this.saved(memos);
    }
  }

  private batchSize(): number {
    let length = 0;
    const over = this.unsaved.findIndex(({ value }) => (length += value.length) > MAX_BATCH_LENGTH);
    return over < 0 ? this.unsaved.length : over;
  }

  private refused(reply: { kind: string; error?: ReachError }): never {
    if (reply.error) this.asks.halt(reply.error);
    throw new Stopped();
  }
}
