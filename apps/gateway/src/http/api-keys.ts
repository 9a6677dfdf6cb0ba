import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Ledger } from '#ledger';
import { UnavailableError } from '#support';
import { SCOPES, type Principal } from './principal.js';
import { Problem } from './problem.js';

export * from './principal.js';

export class AdminKey {
  constructor(readonly key: string) {}
}

/** What a token's bearer may do, beside the `name` and `scopes` that all tokens share. */
export type TokenClaims = Omit<Principal, 'name' | 'scopes'>;

const ADMIN: Principal = { name: 'admin', scopes: SCOPES };
const OUTCOME_GRACE_MS = 15 * 60_000;
const TOKEN = /^token\.([\w-]+)\.([\w-]+)$/;
export const hashOf = (key: string): string => hash('sha256', key, 'base64');
const unauthenticated = (detail: string): Problem => new Problem(401, 'UNAUTHENTICATED', detail);

@Injectable()
export class ApiKeys {
  /** By hash, so that the time a lookup takes says nothing about a key. */
  private principals: Map<string, Principal>;
  /** Unset until the ledger has been read. */
  private keyIds: Set<string | undefined> | undefined;
  private readonly listeners: ((keyId: string) => void)[] = [];

  constructor(
    private readonly admin: AdminKey,
    private readonly ledger: Ledger,
  ) {
    this.principals = new Map([[hashOf(admin.key), ADMIN]]);
  }

  authenticate(authorization: string | undefined): Principal {
    if (authorization?.slice(0, 7).toLowerCase() !== 'bearer ')
      throw unauthenticated('Send an API key as "Authorization: Bearer KEY".');
    const key = authorization.slice(7).trim();
    return this.principals.get(hashOf(key)) ?? this.authenticateToken(key);
  }

  authenticateToken(token: string): Principal {
    const [, body = '', signature] = TOKEN.exec(token) ?? [];
    if (!signature || !this.ledger.keys.signer.verify('token', body, signature))
      throw this.refusal('The API key is not known.');
    const claims = JSON.parse(Buffer.from(body, 'base64url').toString()) as TokenClaims;
    if (Date.now() >= (claims.expiresAt ?? Infinity)) throw unauthenticated('The token has expired.');
    if (claims.keyId && !this.keyIds?.has(claims.keyId)) throw this.refusal("The token's key was revoked.");
    return { ...claims, name: 'token', scopes: [] };
  }

  /** A signed bearer token with no scope. Given its issuer's `keyId`, it is revoked with that key. */
  issueToken(claims: TokenClaims): string {
    const body = Buffer.from(JSON.stringify(claims)).toString('base64url');
    return `token.${body}.${this.ledger.keys.signer.sign('token', body)}`;
  }

  /** It outlives the confirmation briefly, so that its holder can read the outcome. */
  confirmationToken(
    confirmation: { id: string; expiresAt: number },
    issuer: Principal,
  ): { token: string; expiresAt: number } {
    const expiresAt = confirmation.expiresAt + OUTCOME_GRACE_MS;
    return { token: this.issueToken({ confirmationId: confirmation.id, expiresAt, keyId: issuer.keyId }), expiresAt };
  }

  /** For connections that outlive their request: close those whose principal has this `keyId`. */
  onRevoke(listener: (keyId: string) => void): void {
    this.listeners.push(listener);
  }

  /** Replaces the stored keys, which are given by hash. */
  setStored(stored: ReadonlyMap<string, Principal>): void {
    const before = this.keyIds ?? [];
    this.principals = new Map(stored).set(hashOf(this.admin.key), ADMIN);
    this.keyIds = new Set([...stored.values()].map(({ keyId }) => keyId));
    for (const keyId of before) if (!this.keyIds.has(keyId)) for (const listener of this.listeners) listener(keyId!);
  }

  /** A sender gives up on a 401, so a key that may well be good gets a 503. */
  private refusal(detail: string): Error {
    return this.keyIds
      ? unauthenticated(detail)
      : new UnavailableError('LEDGER_UNAVAILABLE', 'No key has been read yet.');
  }
}
