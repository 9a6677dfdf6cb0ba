/** Those that an agent may record. */
export const RECORDED_KINDS = ['acceptance', 'completion', 'failure', 'change', 'decision'] as const;
export const ENTRY_KINDS = [...RECORDED_KINDS, 'verdict'] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

/** Entries are compressed once they are this old. */
export const HOT_DAYS = 7;

/** What an entry says. */
export interface Statement {
  kind: EntryKind;
  action: string;
  target?: string;
  /** Why, such as the cause of a failure. */
  reason?: string;
  /** The ids of events that bear on it. */
  related?: string[];
  detail?: unknown;
}

export interface MemoryEntry extends Statement {
  /** Ids sort by time. */
  entryId: string;
  at: number;
  agent: string;
  eventId: string;
  /** `platform` where it was observed, and `agent` where it is that agent's own word. */
  origin: 'platform' | 'agent';
}

export interface EntryFilter {
  kind?: EntryKind;
  agent?: string;
  action?: string;
  target?: string;
  eventId?: string;
  since?: number;
  until?: number;
  /** An `entryId`: only older entries. */
  before?: string;
}

export type FailureFilter = Pick<EntryFilter, 'agent' | 'action' | 'target' | 'since'>;

export interface FailureReport {
  failed: boolean;
  /** Of the latest hundred failures, commonest first. */
  reasons: { reason: string; count: number; lastAt: number; agents: string[] }[];
  last?: MemoryEntry;
  /** The same thing has been completed after its last failure. */
  completedSince: boolean;
}

/** One event of a causal chain. */
export interface ChainLink {
  eventId: string;
  /** Unset where history no longer, or not yet, has the event. */
  eventType?: string;
  status?: string;
  /** Steps back from the event that was asked about. */
  depth: number;
  /** The `eventId` of the link that led here. */
  causeOf?: string;
  /** Reached by the platform's own lineage alone, and not through an entry's `related`. */
  verified: boolean;
  entries: MemoryEntry[];
}

export interface Chain {
  /** Nearest first. */
  links: ChainLink[];
  /** Links or entries were left out. */
  truncated: boolean;
}

/** `failures` are newest first. */
export function reportFailures(failures: readonly MemoryEntry[], lastCompletion?: MemoryEntry): FailureReport {
  const reasons = new Map<string, FailureReport['reasons'][number]>();
  for (const { reason = 'No reason was given.', at, agent } of failures) {
    const tally = reasons.get(reason) ?? { reason, count: 0, lastAt: at, agents: [] };
    tally.count++;
    if (!tally.agents.includes(agent)) tally.agents.push(agent);
    reasons.set(reason, tally);
  }
  const [last] = failures;
  return {
    failed: last !== undefined,
    reasons: [...reasons.values()].sort((a, b) => b.count - a.count),
    last,
    completedSince: last !== undefined && lastCompletion !== undefined && lastCompletion.entryId > last.entryId,
  };
}
