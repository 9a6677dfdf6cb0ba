import { compressSync, uncompressSync } from 'lz4-napi';
import { encodeRecord, MAX_RECORD_BYTES, recordSize, writeRecord, type StoredRecord } from '../record.js';

/** Followed by the size of a whole plain record, in four bytes, and that record as an LZ4 block. */
const MARKER = Buffer.from('reach/1 lz4\n');
const PACK_FROM_LENGTH = 4096;
/** Holds any batch of small messages, which then need neither measuring nor a buffer that dies at once. */
const scratch = Buffer.allocUnsafeSlow(1 << 20);

/** Compressed where that pays: messages that travel together repeat most of each other's names and values. */
export function packRecord(messages: readonly string[]): Buffer {
  const length = recordSize(messages, (message) => message.length);
  if (length < PACK_FROM_LENGTH) return encodeRecord(messages);
  const plain = 3 * length <= scratch.length ? writeRecord(messages, scratch) : encodeRecord(messages);
  const block = compressSync(plain);
  return Buffer.concat(MARKER.length + block.length < plain.length ? [MARKER, block] : [plain]);
}

/** It stays packed until it is read. One that cannot be unpacked is handed on as it is, like any foreign record. */
export function fetchedRecord(offset: number, value: Buffer): StoredRecord {
  const isPacked = value.length > MARKER.length + 4 && MARKER.equals(value.subarray(0, MARKER.length));
  const bytes = isPacked ? value.readUInt32LE(MARKER.length) : Infinity;
  return bytes > MAX_RECORD_BYTES
    ? { offset, bytes: value.length, content: value }
    : new PackedRecord(offset, bytes, value);
}

class PackedRecord implements StoredRecord {
  constructor(
    readonly offset: number,
    readonly bytes: number,
    private readonly value: Buffer,
  ) {}

  get content(): Buffer {
    try {
      const plain = uncompressSync(this.value.subarray(MARKER.length));
      return plain.length === this.bytes ? plain : this.value;
    } catch {
      return this.value;
    }
  }
}
