import { LRUCache } from 'lru-cache';
import type { Claim, HotEntry } from '../hot-port.js';
import { wholeTtlMs, type Answer, type HotStore, type Operation } from './operations.js';

const MB = 2 ** 20;
const ENTRY_BYTES = 128;
const HOLDER_BYTES = 256;
/** A claim longer than this counts as several, which bounds the bytes as well as the number. */
const CLAIM_CHARS = 512;

/** When each holder's slot frees itself. */
type Holders = Map<string, number>;

function cacheOf<Value extends NonNullable<unknown>>(
  maxSize: number,
  bytesOf: (value: Value) => number = () => 0,
): LRUCache<string, Value> {
  return new LRUCache<string, Value>({
    maxSize,
    sizeCalculation: (value, key) => ENTRY_BYTES + 2 * key.length + bytesOf(value),
    ttlResolution: 0,
  });
}

const fieldKey = (key: string, name: string): string => `\0${key}\0${name}`;

/** Each kind of state has a cache of its own, so that a flood of one cannot evict another. */
export class MemoryStore implements HotStore {
  readonly available = true;
  private readonly values = cacheOf<string>(64 * MB, (value) => 2 * value.length);
  private readonly counters = cacheOf<number>(16 * MB);
  private readonly nextTurnsMs = cacheOf<number>(16 * MB);
  private readonly slots = cacheOf<Holders>(32 * MB, (holders) => HOLDER_BYTES * holders.size);
  private readonly claims: LRUCache<string, string>;

  constructor(maxClaims: number) {
    this.claims = new LRUCache({
      maxSize: maxClaims,
      sizeCalculation: (claim, key) => 1 + Math.floor((key.length + claim.length) / CLAIM_CHARS),
    });
  }

  run(operations: Operation[]): Answer[] {
    return operations.map((operation) => this.apply(operation));
  }

  async close(): Promise<void> {
    for (const cache of [this.values, this.counters, this.nextTurnsMs, this.slots, this.claims]) cache.clear();
  }

  private apply(operation: Operation): Answer {
    switch (operation.kind) {
      case 'claim': {
        const held = this.claims.peek(operation.claim.key);
        const lasts = held !== undefined && parseFloat(held) > operation.claim.atMs;
        return lasts ? held.slice(held.indexOf(' ') + 1) : this.storeClaim(operation.claim);
      }
      case 'reclaim':
        return this.storeClaim(operation.claim);
      case 'get':
        return this.get(operation.key);
      case 'set':
        return this.set(operation.entry);
      case 'setIfAbsent':
        return this.get(operation.entry.key) === undefined ? this.set(operation.entry) : 0;
      case 'delete':
        return void (this.values.delete(operation.key) || this.counters.delete(operation.key));
      case 'setFields':
        for (const [name, value] of operation.fields)
          this.values.set(fieldKey(operation.key, name), value, { ttl: wholeTtlMs(operation.ttlMs) });
        return undefined;
      case 'getField':
        return this.values.get(fieldKey(operation.key, operation.name));
      case 'deleteFields':
        for (const name of operation.names) this.values.delete(fieldKey(operation.key, name));
        return undefined;
      case 'add':
        return this.add(operation.key, operation.amount, operation.ttlMs);
      case 'takeTurn':
        return this.takeTurn(operation.key, operation.intervalMs, operation.maxWaitMs);
      case 'takeSlot':
        return this.takeSlot(operation.key, operation.holder, operation.limit, operation.ttlMs);
      case 'freeSlot':
        return void this.withHolders(operation.key, (holders) => Number(holders.delete(operation.holder)));
      case 'countSlots':
        return this.withHolders(operation.key, countLive);
    }
  }

  private storeClaim({ key, holder, untilMs }: Claim): undefined {
    // Joined, it is one object for the collector, and keeps none of its parts alive.
    this.claims.set(key, [untilMs, holder].join(' '));
  }

  private get(key: string): string | undefined {
    return this.values.get(key) ?? this.counters.get(key)?.toString();
  }

  private set({ key, value, ttlMs }: HotEntry): 1 {
    this.counters.delete(key);
    this.values.set(key, value, { ttl: wholeTtlMs(ttlMs) });
    return 1;
  }

  private add(key: string, amount: number, ttlMs: number): number {
    const sum = (Number(this.get(key)) || 0) + amount;
    this.values.delete(key);
    this.counters.set(key, sum, { ttl: wholeTtlMs(ttlMs) });
    return sum;
  }

  private takeTurn(key: string, intervalMs: number, maxWaitMs: number): number {
    const nowMs = performance.now();
    const waitMs = Math.max(0, (this.nextTurnsMs.get(key) ?? 0) - nowMs);
    if (waitMs <= maxWaitMs) this.nextTurnsMs.set(key, nowMs + waitMs + intervalMs);
    return waitMs;
  }

  private takeSlot(key: string, holder: string, limit: number, ttlMs: number): number {
    return this.withHolders(key, (holders) => {
      const nowMs = performance.now();
      const renewing = (holders.get(holder) ?? 0) > nowMs;
      if (!renewing && holders.size >= limit && countLive(holders) >= limit) return 0;
      holders.set(holder, nowMs + wholeTtlMs(ttlMs));
      return 1;
    });
  }

  /** The cache weighs a value only as it goes in, so the holders are taken out to be changed. */
  private withHolders(key: string, change: (holders: Holders) => number): number {
    const holders = this.slots.peek(key) ?? new Map<string, number>();
    this.slots.delete(key);
    const answer = change(holders);
    if (holders.size > 0) this.slots.set(key, holders);
    return answer;
  }
}

function countLive(holders: Holders): number {
  const nowMs = performance.now();
  for (const [holder, untilMs] of holders) if (untilMs <= nowMs) holders.delete(holder);
  return holders.size;
}
