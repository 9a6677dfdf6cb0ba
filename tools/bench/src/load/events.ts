import { createHash } from 'node:crypto';
import { stringifyJson } from '#json';

export const EVENT_TYPE = 'ORDER_UPDATED';
export const SOURCE = 'shop';

/** How the nth event differs from the standard one. */
export interface Variation {
  eventType?: string;
  bizKey?: string;
  /** More members of the event, and of its payload. */
  head?: object;
  payload?: object;
}

/** ASCII that compresses no better than ids and tokens do. */
export function noise(seed: number, length: number): string {
  return createHash('shake256', { outputLength: length }).update(String(seed)).digest('base64url').slice(0, length);
}

const WORDS = (
  'please leave the parcel with my neighbour if nobody is home and call before delivery because gate code ' +
  'changed last week size was wrong on earlier order so check label invoice goes to office thanks'
).split(' ');

function payloadMembers(seed: number): string {
  const bytes = [...Buffer.from(noise(seed, 32))];
  return JSON.stringify({
    customer: { id: noise(seed, 14), email: `${noise(-seed, 8)}@example.com`, tier: seed % 4 },
    state: ['placed', 'paid', 'packed', 'shipped'][seed % 4],
    items: bytes
      .slice(0, 2 + (seed % 3))
      .map((byte) => ({ sku: `SKU-${byte * seed}`, quantity: 1 + (byte % 5), price: byte / 4 })),
    note: bytes
      .map((byte, index) => WORDS[(byte + index) % WORDS.length])
      .slice(seed % 12)
      .join(' '),
  }).slice(1, -1);
}

const PAYLOADS = Array.from({ length: 1021 }, (_, seed) => payloadMembers(seed + 1));

/** A JSON list of orders that comes to just under `length`. */
export function recordsText(seed: number, length: number): string {
  const records: string[] = [];
  for (let left = length; left > 1000; left -= records.at(-1)!.length + 1)
    records.push(`{${payloadMembers(seed * length + records.length + 1)}}`);
  return `[${records.join()}]`;
}

/** Distinct for each n, and in no order, so that no index gets its keys sorted. */
export function keyOf(n: number): string {
  return `order-${(Math.imul(n, 0x9e3779b1) >>> 0).toString(36).padStart(7, '0')}`;
}

const members = (object: object | undefined): string => (object ? `${stringifyJson(object).slice(1, -1)},` : '');

/** About 500 bytes of ASCII. An event with `sentUs` has its latency reported by the handler. */
export function eventText(n: number, variation: Variation = {}, sentUs?: number): string {
  const { eventType = EVENT_TYPE, bizKey = keyOf(n), head, payload } = variation;
  const timed = sentUs === undefined ? '' : `"sentUs":${sentUs},`;
  return (
    `{"eventType":"${eventType}","source":"${SOURCE}","bizKey":"${bizKey}",${members(head)}` +
    `"payload":{"n":${n},${timed}${members(payload)}${PAYLOADS[n % PAYLOADS.length]}}}`
  );
}
