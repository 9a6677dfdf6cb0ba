import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';

// An id is base 36: 9 digits of time, 8 that name its maker, 4 of sequence and 7 of check. Ids sort by time.
const TIME_DIGITS = 9;
const BODY_DIGITS = 21;
const SEQUENCES = 36 ** 4;
const ID = /^[0-9a-z]{28}$/;

const base36 = (value: number, digits: number): string => value.toString(36).padStart(digits, '0');

/** Sorts after every id made before `ms`, and before every other. */
export function firstIdAt(ms: number): string {
  return base36(Math.max(0, Math.floor(ms)), TIME_DIGITS);
}

export function timeOfId(id: string): number {
  return parseInt(id.slice(0, TIME_DIGITS), 36);
}

export function looksLikeId(text: string): boolean {
  return ID.test(text);
}

export class IdMaker {
  private readonly maker = base36(randomBytes(6).readUIntBE(0, 6) % 36 ** 8, 8);
  private ms = 0;
  private prefix = '';
  private sequence = 0;

  /** The check tells this install's ids from typing mistakes and other installs' ids. It grants nothing. */
  constructor(private readonly checkSeed = 0) {}

  next(nowMs = Date.now()): string {
    if (nowMs > this.ms || ++this.sequence >= SEQUENCES) {
      this.ms = Math.max(nowMs, this.ms + 1);
      this.prefix = firstIdAt(this.ms) + this.maker;
      this.sequence = 0;
    }
    const body = this.prefix + base36(this.sequence, 4);
    return body + this.check(body);
  }

  isOwn(id: string): boolean {
    return looksLikeId(id) && id.slice(BODY_DIGITS) === this.check(id.slice(0, BODY_DIGITS));
  }

  private check(body: string): string {
    return base36(crc32(body, this.checkSeed), 7);
  }
}
