import { decodeSnapshot, type ResultHead } from '#flows';
import { Mask } from '#telemetry';
import type { Connection } from './connection.js';
import { END, isAfter, writeCursor, type Cursor, type Position } from './cursor.js';
import type { Entry, FeedLog } from './feed-log.js';
import { chunkFrame, resultFrame, type Frame } from './frames.js';
import type { Target } from './target.js';

/** A result may reach the ledger this long after it ended, by another machine's clock. */
const SLACK_MS = 60_000;
const MAX_SEEN = 5000;

/** Gives one client what the feed holds about one subject: first what it has missed, then each entry as it comes. */
export class Follower {
  private readonly cursor: Cursor;
  /** Endings that it has had, or has no need of. */
  private readonly seen = new Set<string>();
  private state: 'catching-up' | 'live' | 'stopped' = 'catching-up';

  constructor(
    readonly target: Target,
    private readonly log: FeedLog,
    private readonly connection: Connection,
    /** Goes with each frame. */
    private readonly label: object,
    /** Called once a followed event's result has been sent. */
    private readonly onEnd: () => void,
    private readonly mask = new Mask([]),
  ) {
    this.cursor = { ...target.from };
  }

  get isStopped(): boolean {
    return this.state === 'stopped';
  }

  /** At the reader's pace, since the past may be more than it is allowed to leave unread. */
  async catchUp(): Promise<void> {
    const { log, target, cursor, connection } = this;
    while (this.state === 'catching-up') {
      const missed = log.after(target.subject, cursor);
      const forgotten = log.forgottenAfter(target.subject, cursor);
      if (forgotten) this.moveTo(forgotten, { type: 'gap' });
      if (missed.length === 0) this.state = 'live';
      for (const entry of missed) {
        if (connection.isBehind && connection.isOpen) await connection.drained();
        this.deliver(entry);
      }
    }
  }

  hear(entry: Entry): void {
    if (this.state === 'live' && isAfter(entry, this.cursor)) this.deliver(entry);
  }

  ping(): void {
    this.moveTo(this.cursor, { type: 'ping' });
  }

  stop(): void {
    this.state = 'stopped';
  }

  has(ending: string): boolean {
    const entry = this.log.result(ending);
    if (entry && !isAfter(entry, this.cursor)) this.see(ending);
    return this.seen.has(ending);
  }

  /** True for a result from well before its first cursor, which it had on an earlier connection. */
  hadEarlier({ endedAt }: ResultHead): boolean {
    return this.target.eventId === undefined && endedAt < this.target.from.lookedAt - SLACK_MS;
  }

  see(ending: string): void {
    if (this.seen.add(ending).size > MAX_SEEN) this.seen.delete(this.seen.values().next().value!);
  }

  /** It has every result that the ledger held at this time. */
  lookedAt(timeMs: number): void {
    this.cursor.lookedAt = timeMs;
  }

  private deliver(entry: Entry): void {
    if (this.state === 'stopped') return;
    const { head, body } = entry;
    const { reader } = this.connection;
    if (!('ending' in head)) return this.moveTo(entry, chunkFrame(reader, head, body));
    const isKnown = this.seen.has(head.ending) || this.hadEarlier(head);
    this.see(head.ending);
    const snapshot = isKnown ? undefined : decodeSnapshot(body);
    // An event that is sent twice under its own id has one result: the original's.
    if (!snapshot || snapshot.flow.duplicateOf === head.eventId) return this.moveTo(entry, undefined);
    const frame = resultFrame(reader, this.mask.snapshot(snapshot));
    if (this.target.eventId === undefined || !frame) return this.moveTo(entry, frame);
    this.connection.send({ ...frame, ...this.label, cursor: END });
    this.onEnd();
  }

  private moveTo({ offset, index }: Position, frame: Frame | undefined): void {
    Object.assign(this.cursor, { offset, index });
    if (frame) this.connection.send({ ...frame, ...this.label, cursor: writeCursor(this.cursor) });
  }
}
