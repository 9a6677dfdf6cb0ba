import { crc32 } from 'node:zlib';

/*
 * A frame: magic (4), checksum of the rest (4), whole length (4), where its flush began in the file (4), offset (8),
 * length of the topic (2), topic, body. The magic is not valid UTF-8, so no message can imitate a frame.
 */
const MAGIC = Buffer.from([0xff, 0x52, 0x42, 0xfe]);
const MAGIC_NUMBER = MAGIC.readUInt32LE();
const HEAD = 26;

export interface Entry {
  topic: string;
  offset: number;
  body: Buffer;
}

export interface Frame extends Entry {
  flushStart: number;
  /** Its place in the buffer that it was read from. */
  from: number;
  to: number;
}

export function frameSize({ topic, body }: Entry): number {
  return HEAD + Buffer.byteLength(topic) + body.length;
}

export function encodeFrames(entries: readonly Entry[], flushStart: number): Buffer {
  const buffer = Buffer.allocUnsafe(entries.reduce((sum, entry) => sum + frameSize(entry), 0));
  let at = 0;
  for (const { topic, offset, body } of entries) {
    const topicLength = buffer.write(topic, at + HEAD);
    const length = HEAD + topicLength + body.copy(buffer, at + HEAD + topicLength);
    buffer.writeUInt32LE(MAGIC_NUMBER, at);
    buffer.writeUInt32LE(length, at + 8);
    buffer.writeUInt32LE(flushStart, at + 12);
    buffer.writeDoubleLE(offset, at + 16);
    buffer.writeUInt16LE(topicLength, at + 24);
    buffer.writeUInt32LE(crc32(buffer.subarray(at + 8, at + length)), at + 4);
    at += length;
  }
  return buffer;
}

/** Undefined unless a whole, intact frame starts at `from`. */
export function frameAt(buffer: Buffer, from: number): Frame | undefined {
  if (from + HEAD > buffer.length || buffer.readUInt32LE(from) !== MAGIC_NUMBER) return undefined;
  const to = from + buffer.readUInt32LE(from + 8);
  if (to < from + HEAD || to > buffer.length) return undefined;
  if (crc32(buffer.subarray(from + 8, to)) !== buffer.readUInt32LE(from + 4)) return undefined;
  const bodyStart = from + HEAD + buffer.readUInt16LE(from + 24);
  return {
    topic: buffer.toString('utf8', from + HEAD, bodyStart),
    offset: buffer.readDoubleLE(from + 16),
    body: buffer.subarray(bodyStart, to),
    flushStart: buffer.readUInt32LE(from + 12),
    from,
    to,
  };
}

/**
 * A flush begins only once the one before is durable. So damage is a write that was cut short, and never confirmed,
 * only if no later flush follows it. Intact frames of the same flush may follow: a disk writes pages in any order.
 */
export function isTornTail(file: Buffer, damageAt: number): boolean {
  for (let at = file.indexOf(MAGIC, damageAt); at >= 0; at = file.indexOf(MAGIC, at + 1)) {
    if ((frameAt(file, at)?.flushStart ?? 0) > damageAt) return false;
  }
  return true;
}
