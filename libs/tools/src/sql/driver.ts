import { stringifyJson, type JsonObject } from '#json';
import type { Call } from '../call.js';
import { tooLarge } from '../failure.js';

export interface DriverOptions {
  dsn: string;
  statement: string;
  isWrite: boolean;
  connections: number;
}

/** Runs one statement in a transaction of its own. */
export interface Driver {
  /** Resolves to the number of rows that a write changed. */
  run(params: unknown[], rows: Rows, call: Call): Promise<number | undefined>;
  close(): Promise<void>;
}

export const CONNECT_TIMEOUT_MS = 10_000;

/** A little less than is left, so that the server's own refusal, which is proof, arrives in time. */
export const serverTimeoutMs = ({ remainingMs }: Call): number =>
  Math.max(1, Math.floor(remainingMs - Math.min(250, remainingMs / 10)));

/** Rows up to a count and a size. */
export class Rows {
  readonly kept: JsonObject[] = [];
  truncated = false;
  private size = 0;

  constructor(
    readonly maxRows: number,
    private readonly maxBytes: number,
  ) {}

  get overflowed(): boolean {
    return this.size > this.maxBytes;
  }

  /** False once no more are wanted. */
  add(row: JsonObject): boolean {
    if (this.kept.length === this.maxRows) this.truncated = true;
    if (this.truncated || this.overflowed) return false;
    this.kept.push(row);
    this.size += stringifyJson(row).length;
    return !this.overflowed;
  }

  tooLarge(): Error {
    return tooLarge(this.maxBytes);
  }

  result(changed: number | undefined): JsonObject {
    if (this.overflowed) throw this.tooLarge();
    return { rows: this.kept, rowCount: changed ?? this.kept.length, truncated: this.truncated };
  }
}
