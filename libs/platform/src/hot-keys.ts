/** The hot state's keys that more than one tier uses. */
export const HOT = {
  /** The generated id behind the `indexKey` of a sender's own. */
  alias: (key: string): string => `alias:${key}`,
  cancelled: (id: string): string => `cancelled:${id}`,
  /** The leases that a remote executor's request was given, in case it is repeated. */
  leased: (request: string): string => `leased:${request}`,
  /** The paused gates, as a JSON list, which routers copy from the ledger. */
  paused: 'paused',
  /** A copy of the routes in force, for a replica that starts while the ledger is away. */
  routes: 'routes',
  /** Set while a tool's breaker is open or its one probe is out. */
  breaker: (toolId: string): string => `breaker:${toolId}`,
  /** Why a tool's health probe fails. */
  down: (toolId: string): string => `down:${toolId}`,
};

/** How long a flow may sit in a queue before its record falls back to `accepted`. */
export const LIVE_TTL_MS = 86_400_000;

/** Routers renew the list every second. */
export const PAUSED_TTL_MS = 30_000;
