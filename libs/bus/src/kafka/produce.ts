import { crc32c } from '@node-rs/crc32';
import { internal } from './client.js';
import { byId, byTopic, type Answer, type Answers, type Broker, type Place, type Request } from './protocol.js';

/* kafkajs copies each value about ten times and checksums it a byte at a time, so this one request is encoded here. */

export interface Write extends Place {
  values: Buffer[];
}

const response = internal<Request['response']>('protocol/requests/produce/v7/response');
const ALL_REPLICAS = -1;
const REPLICATION_LIMIT_MS = 5000;
const BATCH_HEAD = 61;
/** A record's bytes beside its value, at most. */
const RECORD_OVERHEAD = 20;

/** Zigzag, for a number that is not negative. */
function varint(value: number): number[] {
  const bytes: number[] = [];
  for (value *= 2; value > 0x7f; value >>>= 7) bytes.push((value & 0x7f) | 0x80);
  bytes.push(value);
  return bytes;
}

/** Writes a record batch (magic 2) with no keys, headers or producer id, and answers with where it ends. */
function writeBatch(out: Buffer, start: number, values: readonly Buffer[]): number {
  let at = start + BATCH_HEAD;
  for (const [index, value] of values.entries()) {
    // Attributes, time since the first, offset since the first, a null key, the value's length.
    const head = [0, 0, ...varint(index), 1, ...varint(value.length)];
    for (const byte of [...varint(head.length + value.length + 1), ...head]) out[at++] = byte;
    at += value.copy(out, at);
    out[at++] = 0;
  }
  const now = BigInt(Date.now());
  out.fill(0, start, start + BATCH_HEAD);
  out.writeInt32BE(at - start - 12, start + 8);
  out.writeInt8(2, start + 16);
  out.writeInt32BE(values.length - 1, start + 23);
  out.writeBigInt64BE(now, start + 27);
  out.writeBigInt64BE(now, start + 35);
  // Producer id, epoch and sequence are all -1.
  out.fill(0xff, start + 43, start + 57);
  out.writeInt32BE(values.length, start + 57);
  out.writeUInt32BE(crc32c(out.subarray(start + 21, at)), start + 17);
  return at;
}

function encode(writes: readonly Write[]): Buffer {
  let size = 12;
  for (const { topic, values } of writes) {
    size += Buffer.byteLength(topic) + 14 + BATCH_HEAD;
    for (const value of values) size += value.length + RECORD_OVERHEAD;
  }
  const out = Buffer.allocUnsafe(size);
  const topics = byTopic(writes, (write) => write);
  // No transaction.
  let at = out.writeInt16BE(-1);
  at = out.writeInt16BE(ALL_REPLICAS, at);
  at = out.writeInt32BE(REPLICATION_LIMIT_MS, at);
  at = out.writeInt32BE(topics.length, at);
  for (const { topic, partitions } of topics) {
    at = out.writeInt16BE(Buffer.byteLength(topic), at);
    at = out.writeInt32BE(partitions.length, at + out.write(topic, at));
    for (const { partition, values } of partitions) {
      const start = out.writeInt32BE(partition, at) + 4;
      at = writeBatch(out, start, values);
      out.writeInt32BE(at - start, start - 4);
    }
  }
  return out.subarray(0, at);
}

/** One request, never retried. Answers for each partition, by `idOf`. */
export async function produce(broker: Broker, writes: readonly Write[]): Promise<Map<string, Answer>> {
  const buffer = encode(writes);
  const request = { apiKey: 0, apiVersion: 7, apiName: 'Produce', encode: () => ({ buf: buffer, buffer }) };
  return byId(((await broker.connectionPool.send({ request, response })) as { topics: Answers }).topics);
}
