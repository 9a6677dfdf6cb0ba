import { writeSync } from 'node:fs';
import { mkdir, open, readdir, rm, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { SetupError } from '#support';
import type { StoredRecord } from '../record.js';
import { warnRarely } from '../warn.js';
import { encodeFrames, type Entry } from './frame.js';
import { Segment, syncFolder } from './segment.js';

const SEGMENT_BYTES = 16 << 20;
/** Committed offsets are frames under a name that no topic has. Each segment opens with all of them. */
const COMMITS = '';

const commitEntry = (offsets: ReadonlyMap<string, number>): Entry => ({
  topic: COMMITS,
  offset: 0,
  body: Buffer.from(JSON.stringify([...offsets])),
});

/** All topics share one sequence of files, so that one fsync serves them all. What it reports is durable. */
export class Log {
  private segments: Segment[] = [];
  private readonly ends = new Map<string, number>();
  private readonly commits = new Map<string, number>();
  private file?: FileHandle;
  /** A failed write may have left bytes past the end. */
  private ragged = false;
  private trimming?: Promise<void>;
  private trimAgain = false;

  private constructor(private readonly dir: string) {}

  static async open(dir: string): Promise<Log> {
    if (await mkdir(dir, { recursive: true, mode: 0o700 })) await syncFolder(dirname(dir));
    const log = new Log(dir);
    await log.recover();
    return log;
  }

  committed(topic: string): number {
    return this.commits.get(topic) ?? 0;
  }

  end(topic: string): number {
    return Math.max(this.ends.get(topic) ?? 0, this.committed(topic));
  }

  read(topic: string, offset: number): StoredRecord[] {
    for (const segment of this.segments) {
      const records = segment.read(topic, offset);
      if (records) return records;
    }
    return [];
  }

  /** One call at a time. If it throws, the log is as it was. Each topic's offsets must continue from its `end`. */
  async append(records: readonly Entry[], commits: ReadonlyMap<string, number>): Promise<void> {
    if (this.ragged) await this.file?.truncate(this.segments.at(-1)!.size);
    if (this.segments.at(-1)!.size >= SEGMENT_BYTES) await this.roll();
    const segment = this.segments.at(-1)!;
    const file = (this.file ??= await open(segment.path, 'r+'));
    const entries = commits.size > 0 ? [...records, commitEntry(commits)] : records;
    const bytes = encodeFrames(entries, segment.size);
    this.ragged = true;
    // This only copies to the page cache, which is quicker than a trip to the thread pool.
    for (let at = 0; at < bytes.length;) at += writeSync(file.fd, bytes, at, bytes.length - at, segment.size + at);
    await file.datasync();
    this.ragged = false;
    for (const entry of entries) segment.index(entry);
    for (const { topic, offset } of records) this.ends.set(topic, offset + 1);
    for (const [topic, offset] of commits) this.commits.set(topic, offset);
    if (commits.size > 0) this.trimSoon();
  }

  /** A last flush marks all before it as whole, so that later damage there is not taken for a torn write. */
  async close(): Promise<void> {
    await this.append([commitEntry(new Map())], new Map()).catch((error) => warnRarely('Cannot seal the log', error));
    await this.trimming;
    await this.file?.close();
  }

  private async recover(): Promise<void> {
    const names = (await readdir(this.dir)).sort();
    for (const name of names) if (/^\d+\.log\.partial$/.test(name)) await rm(join(this.dir, name));
    this.segments = names.filter((name) => /^\d+\.log$/.test(name)).map((name) => new Segment(join(this.dir, name)));
    const unbrokenFrom = new Map<string, number>();
    for (const segment of this.segments) {
      await segment.load(segment === this.segments.at(-1), ({ topic, offset, body }) => {
        if (topic === COMMITS) {
          for (const commit of JSON.parse(body.toString()) as [string, number][]) this.commits.set(...commit);
          return;
        }
        if (offset !== this.ends.get(topic)) unbrokenFrom.set(topic, offset);
        this.ends.set(topic, offset + 1);
      });
    }
    for (const [topic, offset] of unbrokenFrom) {
      if (offset <= this.committed(topic)) continue;
      throw new SetupError(`A file is missing from ${this.dir}: ${topic} lacks unconsumed records before ${offset}.`);
    }
    if (this.segments.length === 0) return this.roll();
    // What a killed process wrote may be in the page cache only, and is about to be delivered.
    this.file = await open(this.segments.at(-1)!.path, 'r+');
    await this.file.sync();
  }

  private async roll(): Promise<void> {
    const number = parseInt(basename(this.segments.at(-1)?.path ?? '0')) + 1;
    const segment = new Segment(join(this.dir, `${String(number).padStart(12, '0')}.log`));
    await segment.write([commitEntry(this.commits)]);
    this.segments.push(segment);
    const full = this.file;
    this.file = undefined;
    await full?.close();
  }

  private trimSoon(): void {
    this.trimAgain = true;
    this.trimming ??= this.trim()
      .catch((error) => warnRarely('Cannot trim the log', error))
      .finally(() => (this.trimming = undefined));
  }

  /** Deletes consumed files, and shrinks those that a slow topic alone keeps. The newest full one gets time to drain. */
  private async trim(): Promise<void> {
    const floor = (topic: string): number => (topic === COMMITS ? Infinity : this.committed(topic));
    while (this.trimAgain) {
      this.trimAgain = false;
      for (const segment of this.segments.slice(0, -1)) {
        const needed = segment.neededBytes(floor);
        if (needed === 0) {
          await rm(segment.path);
          this.segments = this.segments.filter((other) => other !== segment);
        } else if (needed < segment.size / 4 && segment !== this.segments.at(-2)) await segment.compact(floor);
      }
    }
  }
}
