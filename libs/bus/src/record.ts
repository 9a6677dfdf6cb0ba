import { isUtf8 } from 'node:buffer';

export const MAX_MESSAGE_BYTES = 16 << 20;
const MARKER = Buffer.from('reach/1\n');

/** One entry of a partition. Its content is the stored bytes, or the messages where they never left memory. */
export interface StoredRecord {
  offset: number;
  bytes: number;
  content: Buffer | string[];
}

export function encodeRecord(messages: readonly string[]): Buffer {
  let size = MARKER.length - 1;
  for (const message of messages) size += Buffer.byteLength(message) + 1;
  const record = Buffer.allocUnsafe(size);
  let at = MARKER.copy(record) - 1;
  for (const message of messages) {
    record[at++] = 0x0a;
    at += record.write(message, at);
  }
  return record;
}

/** Undefined for bytes that are not in this format. */
export function decodeRecord(record: Buffer): string[] | undefined {
  if (!MARKER.equals(record.subarray(0, MARKER.length)) || !isUtf8(record)) return undefined;
  return record.toString('utf8', MARKER.length).split('\n');
}

/** Why a message cannot be stored, if it cannot. */
export function flawIn(message: string): string | undefined {
  if (message.length * 3 > MAX_MESSAGE_BYTES && Buffer.byteLength(message) > MAX_MESSAGE_BYTES) {
    return `is longer than ${MAX_MESSAGE_BYTES} bytes`;
  }
  return message.includes('\n') ? 'contains a line break' : undefined;
}
