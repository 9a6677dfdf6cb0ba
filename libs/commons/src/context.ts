import { stringifyJson, type JsonText } from '#json';
import type { Chain, EntryFilter, FailureFilter, FailureReport, MemoryEntry, Statement } from './entry.js';
import type { Conflict } from './outlook.js';

/** A path, claimed exclusively, or one with its mode. An `amount` makes it counted. */
export type Resource = string | { resource: string; mode?: 'exclusive' | 'shared' | 'counted'; amount?: number };
export type Resources = Resource | readonly Resource[];

export interface HeldClaim {
  /** Higher than that of every earlier grant, so a store that remembers the highest can refuse a late holder. */
  token: number;
}

export interface MemoryReader {
  /** Newest first: 20 entries, or up to 100 with `limit`. */
  query(filter?: EntryFilter & { limit?: number }): Promise<MemoryEntry[]>;
  /** An event, by default this one, and those that led to it. */
  chain(eventId?: string): Promise<Chain>;
  failedBefore(filter: FailureFilter): Promise<FailureReport>;
}

export interface SharedMemory extends MemoryReader {
  /** Once for a run, however often it is retried or resumed. Entries that differ in `key` are different entries. */
  record(entry: Statement & { kind: Exclude<Statement['kind'], 'verdict'>; key?: string }): Promise<void>;
}

/** What can be asked without changing anything. */
export interface Consulting {
  readonly memory: MemoryReader;
  /** The claims that these resources would meet, were they claimed now. */
  conflicts(resources: Resources): Promise<Conflict[]>;
}

export interface CommonsContext extends Consulting {
  readonly memory: SharedMemory;
  /** Waits for all of the resources, and holds them until this attempt ends. */
  claim(resources: Resources): Promise<HeldClaim>;
  /** A step that holds the resources until `work` has returned. */
  claim<T>(resources: Resources, work: (claim: HeldClaim) => T | Promise<T>): Promise<T>;
}

export const SUBJECTS = ['query', 'chain', 'failures', 'conflicts'] as const;
export type ConsultAsk = { op: 'consult'; about: (typeof SUBJECTS)[number]; input: JsonText };

export type CommonsAsk =
  | ConsultAsk
  | { op: 'record'; input: JsonText }
  /** A wait, whose value is a HeldClaim or `{ error }`. */
  | { op: 'claim'; input: JsonText }
  | { op: 'release'; token: number };

export function consulting(ask: <T>(what: ConsultAsk) => Promise<T>): Consulting {
  const consult = async <T>(about: ConsultAsk['about'], input: unknown): Promise<T> =>
    ask({ op: 'consult', about, input: stringifyJson(input ?? {}) });
  return {
    memory: {
      query: (filter) => consult('query', filter),
      chain: (eventId) => consult('chain', { eventId }),
      failedBefore: (filter) => consult('failures', filter),
    },
    conflicts: (resources) => consult('conflicts', resources),
  };
}
