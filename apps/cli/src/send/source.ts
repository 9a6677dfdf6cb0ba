import { open } from 'node:fs/promises';
import { CommandError } from '../errors.js';

export interface Source {
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>;
  /** The share read so far, where the size is known. */
  fraction?(): number;
}

/** A batch is at most one chunk and the rest of an event, far below a gateway's default limit. */
const CHUNK_BYTES = 2 ** 19;

/** `input` is JSON text, a file's path, or `-` for standard input. */
export async function openSource(input: string): Promise<Source> {
  if (input === '-') return { chunks: process.stdin };
  if (/^\s*(\{|\[\s*[{\]])/.test(input)) return { chunks: [Buffer.from(input)] };
  const file = await open(input).catch((error: NodeJS.ErrnoException) => {
    const advice = error.code === 'ENOENT' ? '\nGive a file, JSON text, - for standard input, or --type.' : '';
    throw new CommandError(`Cannot read the events: ${error.message}${advice}`);
  });
  const stats = await file.stat();
  if (stats.isDirectory()) {
    await file.close();
    throw new CommandError(`Cannot read the events: ${input} is a folder.`);
  }
  const chunks = file.createReadStream({ highWaterMark: CHUNK_BYTES });
  return { chunks, fraction: stats.size > 0 ? () => Math.min(1, chunks.bytesRead / stats.size) : undefined };
}
