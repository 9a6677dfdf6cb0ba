import { hash } from 'node:crypto';
import { canonicalJson, digest } from '#json';
import type { Reading } from '../read/types.js';

export interface Fingerprint {
  v: 1;
  /** Of the text. */
  sha256: string;
  /** Of what may not change at all: the title, the fields, the prices, and the text's numbers and negations. */
  facts: string;
  /** A 64-bit SimHash of each paragraph, in base64. One for a whole long page would not feel a new paragraph. */
  paragraphs: string;
}

export type Change = 'identical' | 'similar' | 'different';

const MAX_DIFFERING_BITS = 3;
/** A longer text is compared exactly, as weighing its paragraphs would hold up the thread. */
const MAX_WEIGHED_LENGTH = 2 ** 17;
/** What changes by itself: ages, clocks and counts of readers. */
const VOLATILE = new RegExp(
  [
    /\b(\d{1,4}|an?) (second|minute|hour|day|week|month|year)s? ago|just now/,
    /\d{1,4} ?个?(秒|分钟|小时|天|周|月|年)前|刚刚/,
    /\d\d?:\d\d:\d\d/,
    /\d[\d,.]{0,12}[km万]? ?(views|reads|likes|comments|次阅读|次浏览|条评论)/,
    /(views|阅读|浏览|点击|点赞|评论)[量数]?:? ?\d[\d,.]{0,12}[km万]?/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const FACT =
  /[$€£¥+-]?\d+([.,]\d+)?[%万亿]?|\b(no|not|never)\b|n['’]t\b|[不未无没]|[一二两三四五六七八九十][十百千万亿元块折][一二三四五六七八九]?/g;
const WORD = /\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}]){1,64}/gu;
const ISO_TIME = /(\d{4}-\d\d-\d\d)T\d\d:\d\d:(?!00\.000)[\d.]{6}Z/g;

/** FNV-1a, with MurmurHash3's last step so that every bit depends on the whole text. */
function hash32(text: string, seed: number): number {
  let value = seed;
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return value ^ (value >>> 16);
}

function simHash32(words: readonly string[], seed: number): number {
  const votes = new Array<number>(32).fill(0);
  for (const [at, word] of words.entries()) {
    const bits = hash32(`${words[at - 1] ?? ''} ${word}`, seed);
    for (let bit = 0; bit < 32; bit++) votes[bit]! += (bits >>> bit) & 1 ? 1 : -1;
  }
  return votes.reduce((bits, vote, bit) => (vote > 0 ? bits | (1 << bit) : bits), 0);
}

export function fingerprintOf({
  title,
  text,
  fields,
  prices = [],
}: Pick<Reading, 'title' | 'text' | 'fields' | 'prices'>): Fingerprint {
  const sha256 = hash('sha256', text);
  // A time that was read from "3 hours ago" differs on every visit, so only its day counts. A whole minute is exact.
  const values = canonicalJson([fields, prices]).replace(ISO_TIME, '$1');
  const normal = text.length > MAX_WEIGHED_LENGTH ? text : text.normalize('NFKC');
  if (normal.length > MAX_WEIGHED_LENGTH)
    return { v: 1, sha256, facts: digest(title ?? '', values, sha256), paragraphs: '' };
  const steady = normal.toLowerCase().replace(VOLATILE, ' ');
  const paragraphs = steady.split('\n').flatMap((line) => [line.match(WORD)].filter((words) => words !== null));
  const hashes = Buffer.alloc(8 * paragraphs.length);
  for (const [at, words] of paragraphs.entries()) {
    hashes.writeInt32BE(simHash32(words, 0x811c9dc5), 8 * at);
    hashes.writeInt32BE(simHash32(words, 0x2545f491), 8 * at + 4);
  }
  const facts = digest(title ?? '', values, (steady.match(FACT) ?? []).join(' '));
  return { v: 1, sha256, facts, paragraphs: hashes.toString('base64') };
}

export function changeBetween(stored: Fingerprint | undefined, found: Fingerprint): Change {
  if (stored?.facts !== found.facts) return 'different';
  if (stored.sha256 === found.sha256) return 'identical';
  const [before, after] = [Buffer.from(stored.paragraphs, 'base64'), Buffer.from(found.paragraphs, 'base64')];
  if (before.length !== after.length) return 'different';
  for (let at = 0; at < after.length; at += 8) {
    const differing = (before.readBigUInt64BE(at) ^ after.readBigUInt64BE(at)).toString(2).replaceAll('0', '');
    if (differing.length > MAX_DIFFERING_BITS) return 'different';
  }
  return 'similar';
}
