import { LRUCache } from 'lru-cache';
import { MemoryStore } from './memory-store.js';
import type { Answer, Operation } from './operations.js';

const MAX_CORRECTION_BYTES = 8 * 2 ** 20;

/** Memory in the place of Redis, for one absence. */
export class StandIn {
  private readonly memory: MemoryStore;
  private readonly missed = new LRUCache<string, Operation>({
    maxSize: MAX_CORRECTION_BYTES,
    sizeCalculation: (_operation, key) => 128 + 4 * key.length,
  });

  constructor(maxClaims: number) {
    this.memory = new MemoryStore(maxClaims);
  }

  run(operations: Operation[], replicas: number): Answer[] {
    for (const operation of operations) this.note(operation);
    return this.memory.run(operations.map((operation) => shareOf(operation, replicas)));
  }

  /** What keeps Redis from bringing back a value that was replaced or deleted, or a slot that was freed. */
  corrections(): Operation[] {
    return [...this.missed.values()];
  }

  private note(operation: Operation): void {
    if (operation.kind === 'freeSlot') {
      this.missed.set(`slot ${operation.key}\n${operation.holder}`, operation);
    } else if (operation.kind === 'set' || operation.kind === 'delete') {
      const { key } = 'entry' in operation ? operation.entry : operation;
      this.missed.set(`value ${key}`, { kind: 'delete', key });
    } else if (operation.kind === 'setFields' || operation.kind === 'deleteFields') {
      const { key } = operation;
      for (const name of 'names' in operation ? operation.names : operation.fields.map(([name]) => name))
        this.missed.set(`field ${key}\n${name}`, { kind: 'deleteFields', key, names: [name] });
    }
  }
}

/** Every replica keeps at least one slot, or work would stop where replicas outnumber slots. */
function shareOf(operation: Operation, replicas: number): Operation {
  if (operation.kind === 'takeTurn') return { ...operation, intervalMs: operation.intervalMs * replicas };
  if (operation.kind !== 'takeSlot' || operation.limit < 1) return operation;
  return { ...operation, limit: Math.max(1, Math.floor(operation.limit / replicas)) };
}
