import { isUtf8 } from 'node:buffer';
import { compressSync, uncompressSync } from 'lz4-napi';

export const MAX_MESSAGE_BYTES = 16 << 20;
const MARKER = Buffer.from('reach/1\n');
/** Followed by the size of a whole plain record, in four bytes, and that record as an LZ4 block. */
const PACKED_MARKER = Buffer.from('reach/1 lz4\n');
const PACK_FROM_LENGTH = 4096;

/** One entry of a partition. Its content is the stored bytes, or the messages where they never left memory. */
export interface StoredRecord {
  offset: number;
  bytes: number;
  content: Buffer | string[];
}

/** Holds any batch of small messages, which then need neither measuring nor a buffer that dies at once. */
const scratch = Buffer.allocUnsafeSlow(1 << 20);

function write(messages: readonly string[], record: Buffer): Buffer {
  let at = MARKER.copy(record) - 1;
  for (const message of messages) {
    record[at++] = 0x0a;
    at += record.write(message, at);
  }
  return record.subarray(0, at);
}

function sizeOf(messages: readonly string[], measure: (message: string) => number): number {
  return messages.reduce((size, message) => size + measure(message) + 1, MARKER.length - 1);
}

export function encodeRecord(messages: readonly string[]): Buffer {
  return write(messages, Buffer.allocUnsafe(sizeOf(messages, Buffer.byteLength)));
}

/** Compressed where that pays: messages that travel together repeat most of each other's names and values. */
export function packRecord(messages: readonly string[]): Buffer {
  const mostBytes = sizeOf(messages, ({ length }) => 3 * length);
  if (mostBytes < 3 * PACK_FROM_LENGTH) return encodeRecord(messages);
  const plain = mostBytes <= scratch.length ? write(messages, scratch) : encodeRecord(messages);
  const block = compressSync(plain);
  return Buffer.concat(PACKED_MARKER.length + block.length < plain.length ? [PACKED_MARKER, block] : [plain]);
}

const startsWith = (record: Buffer, marker: Buffer): boolean => marker.equals(record.subarray(0, marker.length));

/** Undefined unless it is packed, and states a size that a record can have. */
export function unpackedSizeOf(record: Buffer): number | undefined {
  if (!startsWith(record, PACKED_MARKER) || record.length < PACKED_MARKER.length + 4) return undefined;
  const size = record.readUInt32LE(PACKED_MARKER.length);
  return size <= MARKER.length + MAX_MESSAGE_BYTES ? size : undefined;
}

/** A plain record's bytes in a buffer of their own, or one waiting message would keep alive all that was fetched with it. */
function plainBytesOf(record: Buffer): Buffer | undefined {
  try {
    const bytes = unpackedSizeOf(record) ? uncompressSync(record.subarray(PACKED_MARKER.length)) : Buffer.from(record);
    return startsWith(bytes, MARKER) && isUtf8(bytes) ? bytes : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined for bytes that are not in this format. */
export function decodeRecord(record: Buffer): string[] | undefined {
  return plainBytesOf(record)?.toString('utf8', MARKER.length).split('\n');
}

/** A record's messages. */
export interface Messages {
  readonly length: number;
  at(index: number): string | undefined;
  sizeAt(index: number): number;
}

/**
 * The same, made text only when each is asked for. Until then it is outside the heap, where the collector would copy
 * twice whatever waits in a queue.
 */
export function openRecord(content: StoredRecord['content']): Messages | undefined {
  if (Array.isArray(content))
    return { length: content.length, at: (index) => content[index], sizeAt: (index) => content[index]!.length };
  const bytes = plainBytesOf(content);
  if (!bytes) return undefined;
  const breaks: number[] = [];
  for (let at = MARKER.length - 1; at >= 0; at = bytes.indexOf(0x0a, at + 1)) breaks.push(at);
  return {
    length: breaks.push(bytes.length) - 1,
    at: (index) => bytes.toString('utf8', breaks[index]! + 1, breaks[index + 1]),
    sizeAt: (index) => breaks[index + 1]! - breaks[index]! - 1,
  };
}

/** Why a message cannot be stored, if it cannot. */
export function flawIn(message: string): string | undefined {
  if (message.length * 3 > MAX_MESSAGE_BYTES && Buffer.byteLength(message) > MAX_MESSAGE_BYTES) {
    return `is longer than ${MAX_MESSAGE_BYTES} bytes`;
  }
  return message.includes('\n') ? 'contains a line break' : undefined;
}
