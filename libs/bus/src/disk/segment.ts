import { closeSync, openSync, readSync, renameSync } from 'node:fs';
import { open, readFile, truncate, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { SetupError } from '#support';
import type { StoredRecord } from '../record.js';
import { encodeFrames, frameAt, frameSize, isTornTail, type Entry, type Frame } from './frame.js';

const VERSION = 1;
const HEADER = Buffer.from(`reach-bus ${VERSION}\n`);
const EXTENT_BYTES = 256 << 10;

/** A stretch of the file that holds some of a topic's records. The index keeps these, not one entry per record. */
interface Extent {
  from: number;
  to: number;
  /** The offset after its last record. */
  end: number;
  bytes: number;
}

/** The offset below which a topic's records are no longer needed. */
export type Floor = (topic: string) => number;

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder, and does not need to.
  if (process.platform === 'win32') return;
  const folder = await open(path, 'r');
  await folder.sync().finally(() => folder.close());
}

/** One file of the log, with the frames of every topic in the order written. */
export class Segment {
  size = HEADER.length;
  private readonly extents = new Map<string, Extent[]>();

  constructor(readonly path: string) {}

  /** Checks and indexes every frame. Only the last file may end in a torn write, which is cut off. */
  async load(last: boolean, onFrame: (frame: Frame) => void): Promise<void> {
    const file = await readFile(this.path);
    const version = /^reach-bus (\d+)\n/.exec(file.toString('latin1', 0, 24))?.[1];
    if (!version) throw this.damage(0);
    if (Number(version) !== VERSION) {
      throw new SetupError(`${this.path} is in format ${version}, and this version reads ${VERSION}. Upgrade.`);
    }
    for (let frame; (frame = frameAt(file, this.size)); this.index(frame)) onFrame(frame);
    if (this.size === file.length) return;
    // A file is created whole with its first frame, so that one cannot be torn.
    if (!last || this.size === HEADER.length || !isTornTail(file, this.size)) throw this.damage(this.size);
    await truncate(this.path, this.size);
  }

  /** Creates or replaces the file in one step. */
  async write(entries: readonly Entry[]): Promise<void> {
    const partial = `${this.path}.partial`;
    await writeFile(partial, [HEADER, encodeFrames(entries, HEADER.length)], { mode: 0o600 });
    const file = await open(partial, 'r+');
    await file.sync().finally(() => file.close());
    // No read may come between the new file and its index.
    renameSync(partial, this.path);
    this.extents.clear();
    this.size = HEADER.length;
    for (const entry of entries) this.index(entry);
    await syncFolder(dirname(this.path));
  }

  /** Notes a frame that has been added at the end of the file. */
  index(entry: Entry): void {
    const [from, bytes] = [this.size, frameSize(entry)];
    this.size += bytes;
    let extents = this.extents.get(entry.topic);
    if (!extents) this.extents.set(entry.topic, (extents = []));
    let extent = extents.at(-1);
    if (!extent || from - extent.from > EXTENT_BYTES) extents.push((extent = { from, to: 0, end: 0, bytes: 0 }));
    extent.to = this.size;
    extent.end = entry.offset + 1;
    extent.bytes += bytes;
  }

  /** The next few records from `offset` on, or undefined if this file has none. */
  read(topic: string, offset: number): StoredRecord[] | undefined {
    const extents = this.extents.get(topic);
    if (!extents || extents.at(-1)!.end <= offset) return undefined;
    const { from, to } = extents.find(({ end }) => end > offset)!;
    return this.frames(from, to)
      .filter((frame) => frame.topic === topic && frame.offset >= offset)
      .map((frame) => ({ offset: frame.offset, bytes: frame.body.length, content: frame.body }));
  }

  neededBytes(floor: Floor): number {
    let bytes = 0;
    for (const [topic, extents] of this.extents) {
      const lowest = floor(topic);
      for (const extent of extents) if (extent.end > lowest) bytes += extent.bytes;
    }
    return bytes;
  }

  /** Rewrites the file with only what is still needed. */
  compact(floor: Floor): Promise<void> {
    return this.write(this.frames(HEADER.length, this.size).filter(({ topic, offset }) => offset >= floor(topic)));
  }

  private frames(from: number, to: number): Frame[] {
    const buffer = Buffer.alloc(to - from);
    const file = openSync(this.path, 'r');
    try {
      readSync(file, buffer, 0, buffer.length, from);
    } finally {
      closeSync(file);
    }
    const frames: Frame[] = [];
    for (let at = 0; at < buffer.length; at = frames.at(-1)!.to) {
      const frame = frameAt(buffer, at);
      if (!frame) throw this.damage(from + at);
      frames.push(frame);
    }
    return frames;
  }

  private damage(at: number): SetupError {
    return new SetupError(
      `${this.path} is corrupt at byte ${at}, and going on would lose accepted messages. ` +
        'Restore its folder from a backup, or move the folder away to start without them.',
    );
  }
}
