import { originOf, type Accepted } from '#flows';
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

export function requireAllowed(principal: Principal, limit: Limit, name: string): void {
  if (isAllowed(principal, limit, name)) return;
  throw new Problem(403, 'FORBIDDEN', `This key's ${limit} do not include "${name.slice(0, 256)}".`);
}
