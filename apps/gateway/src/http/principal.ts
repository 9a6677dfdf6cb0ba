import { originOf, type Accepted } from '#flows';
import { digest } from '#json';
import { Problem } from './problem.js';

export const SCOPES = ['publish', 'read', 'operate', 'confirm', 'configure', 'execute', 'tools', 'admin'] as const;
export type Scope = (typeof SCOPES)[number];

export const LIMITS = ['sources', 'routes', 'agents', 'tools'] as const;
export type Limit = (typeof LIMITS)[number];

/** A limit that is not set allows every name. */
export interface Principal extends Partial<Record<Limit, readonly string[]>> {
  /** What the audit log calls it. */
  name: string;
  scopes: readonly Scope[];
  /** The stored key that it is, or that issued it. The admin key has none. */
  keyId?: string;
  /** Set for a token that runs out. */
  expiresAt?: number;
  /** Set for a one-call token, which may see and decide this confirmation and do nothing else. */
  confirmationId?: string;
  /** Set for a token that may follow this conversation and do nothing else. */
  correlationId?: string;
}

export function requireScope({ scopes }: Principal, ...anyOf: Scope[]): void {
  if (!anyOf.some((scope) => scopes.includes(scope))) {
    throw new Problem(403, 'FORBIDDEN', `This needs a key with the ${anyOf.join(' or ')} scope.`);
  }
}

export function isAllowed(principal: Principal, limit: Limit, name: string): boolean {
  return principal[limit]?.includes(name) ?? true;
}

export type Reach = Pick<Principal, 'sources'>;

/** A key with `sources` reaches their events and all that follows from them, and nothing of unknown origin. */
export function reachesOrigin({ sources }: Reach, origin: string | undefined): boolean {
  return sources === undefined || (origin !== undefined && sources.includes(origin));
}

export function reaches(principal: Reach, event: Accepted): boolean {
  return reachesOrigin(principal, originOf(event));
}

/**
 * A sender picks its own `orderKey`, so a key with `sources` has sessions apart from everybody else's. They go by the
 * sources and not by the key, and so outlast its rotation.
 */
export function sessionSpaceFor({ sources }: Reach): string | undefined {
  return sources && digest(...[...new Set(sources)].sort());
}

/** Other scopes keep to a key's limits wherever they are used. These two would reach the whole install. */
const WIDE_SCOPES: readonly Scope[] = ['read', 'operate'];

/** Closed unless an endpoint says how it is narrowed, so that a new one cannot leak by omission. */
export function requireWithinSources(principal: Principal, anyOf: Scope[], narrowedBy: Limit | undefined): void {
  if (!principal.sources || (narrowedBy && principal[narrowedBy])) return;
  if (anyOf.some((scope) => principal.scopes.includes(scope) && !WIDE_SCOPES.includes(scope))) return;
  const remedy = narrowedBy ? `has ${narrowedBy} too, or no sources` : 'has no sources';
  throw new Problem(403, 'FORBIDDEN', `This concerns every source, so it needs a key that ${remedy}.`);
}

export function requireAllowed(principal: Principal, limit: Limit, name: string): void {
  if (isAllowed(principal, limit, name)) return;
  throw new Problem(403, 'FORBIDDEN', `This key's ${limit} do not include "${name.slice(0, 256)}".`);
}
