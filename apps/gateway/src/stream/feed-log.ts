import { LRUCache } from 'lru-cache';
import { cut, subjectsOf, type Chunk, type ResultHead } from '#flows';
import { Fifo } from '#support';
import { isAfter, type Position } from './cursor.js';

export interface Entry extends Position {
  head: Chunk | ResultHead;
  /** A chunk's value, or a result's snapshot. */
  body: string;
  heardAt: number;
}

/** As long as Kafka keeps the feed, so that a gateway which has just started knows as much as the others. */
export const KEEP_MS = 300_000;
const MAX_BYTES = 64 * 2 ** 20;
/** What keeping an entry costs beside its body. */
const ENTRY_BYTES = 512;

const bytesOf = ({ body }: Entry): number => ENTRY_BYTES + body.length;

/** The recent past of the feed, by subject, for those who connect late or come back. */
export class FeedLog {
  private readonly entries = new Fifo<Entry>();
  private readonly bySubject = new Map<string, Set<Entry>>();
  private readonly results = new Map<string, Entry>();
  private readonly lastForgotten = new LRUCache<string, Position>({
    maxSize: 4 * 2 ** 20,
    sizeCalculation: (_position, subject) => 64 + subject.length,
  });
  private bytes = 0;

  constructor(private readonly maxBytes = MAX_BYTES) {}

  /** Undefined for a result that is here already: routers and gateways may each publish it. */
  add(message: string, { offset, index }: Position, nowMs: number): Entry | undefined {
    const [text, body] = cut(message);
    const head = JSON.parse(text) as Entry['head'];
    const entry: Entry = { offset, index, head, body, heardAt: nowMs };
    if ('ending' in head) {
      if (this.results.has(head.ending)) return undefined;
      this.results.set(head.ending, entry);
    }
    for (const subject of subjectsOf(head))
      this.bySubject.set(subject, (this.bySubject.get(subject) ?? new Set()).add(entry));
    this.entries.push(entry);
    this.bytes += bytesOf(entry);
    this.trim(nowMs);
    return entry;
  }

  after(subject: string, position: Position): Entry[] {
    return [...(this.bySubject.get(subject) ?? [])].filter((entry) => isAfter(entry, position));
  }

  result(ending: string): Entry | undefined {
    return this.results.get(ending);
  }

  /** The last chunk that is no longer kept, if it came after `position`. */
  forgottenAfter(subject: string, position: Position): Position | undefined {
    const last = this.lastForgotten.get(subject);
    return last && isAfter(last, position) ? last : undefined;
  }

  trim(nowMs: number): void {
    for (let oldest; (oldest = this.entries.peek()); this.entries.shift()) {
      if (this.bytes <= this.maxBytes && nowMs - oldest.heardAt <= KEEP_MS) return;
      const { head, offset, index } = oldest;
      this.bytes -= bytesOf(oldest);
      if ('ending' in head) this.results.delete(head.ending);
      for (const subject of subjectsOf(head)) {
        const kept = this.bySubject.get(subject)!;
        kept.delete(oldest);
        if (kept.size === 0) this.bySubject.delete(subject);
        if (!('ending' in head)) this.lastForgotten.set(subject, { offset, index });
      }
    }
  }
}
