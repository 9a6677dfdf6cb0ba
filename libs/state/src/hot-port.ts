import type { ConnectionOptions } from 'node:tls';

export interface Claim {
  key: string;
  /** Who claims it. One line of text. */
  holder: string;
  /** The claimant's own time, so that a backlog or a slow clock does not change who wins. */
  atMs: number;
  untilMs: number;
}

export interface HotEntry {
  key: string;
  value: string;
  ttlMs: number;
}

export type Field = readonly [name: string, value: string];

/**
 * State that may be lost at any moment. No call rejects or takes much over a second: while Redis is away, memory
 * stands in. Each entry is atomic, calls take effect in the order made, and calls made in one turn share a round trip.
 */
export interface HotState {
  /** False while memory stands in for Redis. */
  readonly available: boolean;

  /**
   * Per claim, in order: undefined if it was granted, else the holder of the claim that lasts beyond its `atMs`.
   * Claims are a cache of their own, which forgets the oldest beyond `maxClaims`.
   */
  claim(claims: readonly Claim[]): Promise<(string | undefined)[]>;

  /** Stores each claim whoever holds it. */
  reclaim(claims: readonly Claim[]): Promise<void>;

  get(keys: readonly string[]): Promise<(string | undefined)[]>;
  set(entries: readonly HotEntry[]): Promise<void>;
  /** True for the one caller that stored it. */
  setIfAbsent(entry: HotEntry): Promise<boolean>;
  delete(keys: readonly string[]): Promise<void>;

  /**
   * Fields are values that share a key and its life, which starts anew with each write. In bulk they cost a fraction
   * of what as many keys do.
   */
  setFields(key: string, fields: readonly Field[], ttlMs: number): Promise<void>;
  getField(key: string, name: string): Promise<string | undefined>;
  deleteFields(key: string, names: readonly string[]): Promise<void>;

  /** Adds to a counter, which `get` reads and `delete` resets, and returns the sum. Its life starts anew. */
  add(key: string, amount: number, ttlMs: number): Promise<number>;

  /**
   * Takes the next turn in a line of turns `intervalMs` apart, by the store's clock, and says how long until then.
   * A turn further off than `maxWaitMs` is not taken.
   */
  takeTurn(key: string, intervalMs: number, maxWaitMs: number): Promise<{ taken: boolean; waitMs: number }>;

  /** Takes one of `limit` slots, or renews the holder's own. A slot frees itself after `ttlMs`, so none can leak. */
  takeSlot(key: string, holder: string, limit: number, ttlMs: number): Promise<boolean>;
  freeSlot(key: string, holder: string): Promise<void>;

  close(): Promise<void>;
}

export interface RedisServer {
  url: string;
  /** Used if the URL starts with rediss://. */
  tls?: ConnectionOptions;
  /** The URL's host is then the name under which they know the primary. */
  sentinels?: { addresses: string[]; username?: string; password?: string };
  /** Nodes of a Cluster, beside the URL's. */
  cluster?: string[];
}

export type HotStateOptions = { maxClaims: number } & (
  | { kind: 'memory' }
  | (RedisServer & {
      kind: 'redis';
      namespace: string;
      /** Processes of one role share limits: while Redis is away, each keeps its share of every rate and slot count. */
      role: string;
    })
);
