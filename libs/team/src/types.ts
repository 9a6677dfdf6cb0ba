/** What an agent says of itself. Every agent and every reader of the API can see it. */
export interface Profile {
  role?: string;
  capabilities?: readonly string[];
  /** Paths, which nest at `/`. */
  ownedResources?: readonly string[];
  /** Event types or capabilities. */
  preferredTasks?: readonly string[];
}

/** What a task asks of the agent that takes it. */
export interface Need {
  /** The agent must have them all. */
  capabilities: string[];
  resources?: string[];
  expectedMs?: number;
}

export interface ResourceChange {
  resource: string;
  /** Such as `created`, `updated` or `deleted`. */
  change: string;
}

/** One agent on one host, as the host's heartbeat tells of it. */
export interface Presence {
  agent: string;
  profile: Profile;
  concurrency: number;
  tools?: readonly string[];
  eventTypes?: readonly string[];
  /** Where invitations go. */
  inbox: string;
  hasBidHook?: true;
  /** Runs under way that came to it by name. The ledger counts the others. */
  running: number;
}

/** An agent with a profile, over all its hosts. */
export interface Member extends Omit<Presence, 'inbox'> {
  /** One for each live host, so none while it is absent. */
  inboxes: string[];
}

/** The parts of willingness, or their weights. */
export interface Factors {
  match: number;
  load: number;
  success: number;
  resources: number;
}

export interface Bid {
  agent: string;
  answer: 'accepted' | 'declined' | 'silent';
  reason?: string;
  willingness: number;
  factors: Factors;
  capacity: number;
}

export interface Award {
  agent: string;
  /** The best willingness, or a turn that is kept for a newcomer or for a trial of a failing agent. */
  why: 'best' | 'newcomer' | 'trial';
}

/** What one round decided about one task. */
export interface Decision {
  round: string;
  /** The tasks that shared the round. */
  tasks: number;
  startedAt: number;
  bids: Bid[];
  award?: Award;
}

/** One offer of one task, as the API shows it. */
export interface Negotiation extends Need, Decision {
  eventId: string;
  eventType: string;
  run: number;
  /** Counts the task's offers, from 1. */
  offer: number;
  acceptedAt: number;
  decidedAt: number;
  /** Set once the winner's work has ended. */
  outcome?: { status: string; runMs: number };
}

/** An agent's record in one capability. Counts fade with age, so they are fractions. */
export interface TrackRecord {
  recentTasks: number;
  successRate: number | null;
  latencyMs: number | null;
  costUsd: number | null;
  rating: number | null;
  ratings: number;
  standing: 'newcomer' | 'established' | 'failing';
}

export interface Card extends Required<Omit<Profile, 'role'>> {
  agent: string;
  role?: string;
  tools: readonly string[];
  status: 'up' | 'absent' | 'paused';
  /** Over all its hosts. */
  concurrency: number;
  load: number;
  /** How many more tasks it could start now. */
  room: number;
  /** Those of its `ownedResources` on which nothing is claimed. */
  freeResources: string[];
  /** By capability. */
  record: Record<string, TrackRecord>;
  issuedAt: number;
  expiresAt: number;
  /** Ed25519, in base64url, over the rest of the card as canonical JSON. */
  signature: string;
}

export interface DirectoryQuery {
  agent?: string;
  role?: string;
  capability?: string;
  /** Its owners: those who own this path or one above it. */
  resource?: string;
  hasRoom?: boolean;
}

/** How a resource stands with the claims on it. */
export interface ResourceState {
  /** From 0 to 1. */
  free: number;
  holders: readonly string[];
}
