import { createHash } from 'node:crypto';
import { decodeRecord, encodeRecord } from '../record.js';
import { fetchedRecord, packRecord } from './packing.js';

const noise = createHash('shake256', { outputLength: 9000 }).update('seed').digest('base64');
const repeated = Array.from({ length: 300 }, (_, n) => `the same words again, 工单 ${n}`);

it.each([
  ['few', ['a', ''], false],
  ['noise', [noise], false],
  ['repeated', repeated, true],
  ['wide characters, beyond the scratch buffer', ['票'.repeat(400_000)], true],
])('gives back messages that are %s', (_name, messages, isPacked) => {
  const [packed, plain] = [packRecord(messages), encodeRecord(messages)];
  packRecord(repeated.toReversed());
  const { bytes, content } = fetchedRecord(0, packed);
  expect([packed.length < plain.length, bytes]).toEqual([isPacked, plain.length]);
  expect(decodeRecord(content as Buffer)).toEqual(messages);
});

it.each([
  ['is cut short', (packed) => packed.subarray(0, -20)],
  ['has no size', (packed) => packed.subarray(0, 14)],
  ['states a size that no record has', (packed) => packed.fill(0xff, 12, 16)],
])('hands on a packed record that %s as it is', (_name, spoil) => {
  const spoilt = spoil(packRecord(repeated));
  const { content } = fetchedRecord(0, spoilt);
  expect([content, decodeRecord(content as Buffer)]).toEqual([spoilt, undefined]);
});
