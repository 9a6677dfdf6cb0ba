import type { Claim, Field, HotEntry, HotState } from '../hot-port.js';

export type BulkOperation =
  | { kind: 'setFields'; key: string; fields: readonly Field[]; ttlMs: number }
  | { kind: 'deleteFields'; key: string; names: readonly string[] };

/** One atomic step. */
export type Operation =
  | { kind: 'claim' | 'reclaim'; claim: Claim }
  | { kind: 'set' | 'setIfAbsent'; entry: HotEntry }
  | { kind: 'get' | 'delete'; key: string }
  | { kind: 'getField'; key: string; name: string }
  | BulkOperation
  | { kind: 'add'; key: string; amount: number; ttlMs: number }
  | { kind: 'takeTurn'; key: string; intervalMs: number; maxWaitMs: number }
  | { kind: 'takeSlot'; key: string; holder: string; limit: number; ttlMs: number }
  | { kind: 'freeSlot'; key: string; holder: string }
  | { kind: 'countSlots'; key: string };

/** A holder, a value or a number, which Redis sends as text. Yes is 1. */
export type Answer = string | number | undefined;

export interface HotStore {
  readonly available: boolean;
  /** Applies the operations in order, with one answer each. Never rejects. */
  run(operations: Operation[]): Answer[] | Promise<Answer[]>;
  close(): Promise<void>;
}

const MAX_TTL_MS = 1e12;

/** Redis refuses a life that is fractional, endless or not positive. */
export function wholeTtlMs(ttlMs: number): number {
  return ttlMs > 1 ? Math.min(Math.ceil(ttlMs), MAX_TTL_MS) : 1;
}

export function hotStateOn(store: HotStore): HotState {
  const texts = async (operations: Operation[]): Promise<(string | undefined)[]> =>
    (await store.run(operations)) as (string | undefined)[];
  const write = async (operations: Operation[]): Promise<void> => void (await store.run(operations));
  const number = async (operation: Operation): Promise<number> => Number((await store.run([operation]))[0]);
  return {
    get available() {
      return store.available;
    },
    claim: (claims) => texts(claims.map((claim) => ({ kind: 'claim', claim }))),
    reclaim: (claims) => write(claims.map((claim) => ({ kind: 'reclaim', claim }))),
    get: (keys) => texts(keys.map((key) => ({ kind: 'get', key }))),
    set: (entries) => write(entries.map((entry) => ({ kind: 'set', entry }))),
    setIfAbsent: async (entry) => (await number({ kind: 'setIfAbsent', entry })) === 1,
    delete: (keys) => write(keys.map((key) => ({ kind: 'delete', key }))),
    setFields: (key, fields, ttlMs) => write(fields.length > 0 ? [{ kind: 'setFields', key, fields, ttlMs }] : []),
    getField: async (key, name) => (await texts([{ kind: 'getField', key, name }]))[0],
    deleteFields: (key, names) => write(names.length > 0 ? [{ kind: 'deleteFields', key, names }] : []),
    add: (key, amount, ttlMs) => number({ kind: 'add', key, amount, ttlMs }),
    async takeTurn(key, intervalMs, maxWaitMs) {
      const waitMs = await number({ kind: 'takeTurn', key, intervalMs, maxWaitMs });
      return { taken: waitMs <= maxWaitMs, waitMs };
    },
    takeSlot: async (key, holder, limit, ttlMs) =>
      (await number({ kind: 'takeSlot', key, holder, limit, ttlMs })) === 1,
    freeSlot: (key, holder) => write([{ kind: 'freeSlot', key, holder }]),
    close: () => store.close(),
  };
}
