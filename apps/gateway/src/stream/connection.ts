import type { Writable } from 'node:stream';
import type { Principal } from '../http/api-keys.js';
import type { Frame } from './frames.js';

/** A reader with more than this unread is cut off. It can come back with its last cursor. */
const MAX_UNREAD_BYTES = 8 * 2 ** 20;

export interface Transport {
  /** What the frames are written to, whose buffer tells how far behind the reader is. */
  stream: Writable;
  write(frame: Frame): void;
  end(): void;
}

/** One client's stream, over either transport. */
export class Connection {
  isOpen = true;
  private readonly tickers = new Set<() => void>();
  private readonly closers = new Set<() => void>();
  private draining: Promise<void> | undefined;
  /** It was behind at the last tick, and has not caught up since. */
  private isStalled = false;

  constructor(
    readonly reader: Principal,
    private readonly transport: Transport,
  ) {
    transport.stream.once('close', () => this.closed()).on('drain', () => (this.isStalled = false));
  }

  get isBehind(): boolean {
    return this.transport.stream.writableNeedDrain;
  }

  send(frame: Frame): void {
    if (!this.isOpen) return;
    if (this.transport.stream.writableLength > MAX_UNREAD_BYTES) this.cutOff();
    else this.transport.write(frame);
  }

  /** Resolves once the reader has caught up, or is gone. */
  drained(): Promise<void> {
    return (this.draining ??= new Promise((resolve) => {
      const done = (): void => {
        this.closers.delete(done);
        this.draining = undefined;
        resolve();
      };
      this.closers.add(done);
      this.transport.stream.once('drain', done);
    }));
  }

  /** `tick` is called every few seconds, and `stop` when the connection closes. Returns what removes both. */
  attach(tick: () => void, stop: () => void): () => void {
    this.tickers.add(tick);
    this.closers.add(stop);
    return () => {
      this.tickers.delete(tick);
      this.closers.delete(stop);
    };
  }

  tick(): void {
    if (this.isStalled) return this.cutOff();
    this.isStalled = this.isBehind || !this.isOpen;
    if (this.isOpen) for (const tick of this.tickers) tick();
  }

  /** What is already written is still delivered, for as long as the reader goes on reading. */
  close(why?: { code: string; detail: string }): void {
    if (why) this.send({ type: 'closed', ...why });
    if (this.isOpen) this.transport.end();
    this.closed();
  }

  cutOff(): void {
    this.transport.stream.destroy();
    this.closed();
  }

  private closed(): void {
    this.isOpen = false;
    for (const stop of this.closers) stop();
    this.closers.clear();
  }
}
