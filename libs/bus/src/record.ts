import { isUtf8 } from 'node:buffer';

export const MAX_MESSAGE_BYTES = 16 << 20;
const MARKER = Buffer.from('reach/1\n');
export const MAX_RECORD_BYTES = MARKER.length + MAX_MESSAGE_BYTES;

/** One entry of a partition. Its content is the stored bytes, or the messages where they never left memory. */
export interface StoredRecord {
  offset: number;
  bytes: number;
  content: Buffer | string[];
}

export function recordSize(messages: readonly string[], measure: (message: string) => number): number {
  return messages.reduce((size, message) => size + measure(message) + 1, MARKER.length - 1);
}

/** Returns the part of `record` that it filled. */
export function writeRecord(messages: readonly string[], record: Buffer): Buffer {
  let at = MARKER.copy(record) - 1;
  for (const message of messages) {
    record[at++] = 0x0a;
    at += record.write(message, at);
  }
  return record.subarray(0, at);
}

export function encodeRecord(messages: readonly string[]): Buffer {
  return writeRecord(messages, Buffer.allocUnsafe(recordSize(messages, Buffer.byteLength)));
}

const isReadable = (record: Buffer): boolean => MARKER.equals(record.subarray(0, MARKER.length)) && isUtf8(record);

/** Undefined for bytes that are not in this format. */
export function decodeRecord(record: Buffer): string[] | undefined {
  return isReadable(record) ? record.toString('utf8', MARKER.length).split('\n') : undefined;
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
  if (!isReadable(content)) return undefined;
  // A copy, or one waiting message would keep alive all that was fetched with it.
  const bytes = content.length === content.buffer.byteLength ? content : Buffer.from(content);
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
