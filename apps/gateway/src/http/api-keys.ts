import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Ledger } from '#ledger';
import { Problem } from './problem.js';

export const SCOPES = ['publish', 'read', 'operate', 'confirm'] as const;
export type Scope = (typeof SCOPES)[number];

export interface Principal {
  /** What the audit log calls it. */
  name: string;
  scopes: readonly Scope[];
  /** Set for a one-call token, which may see and decide this confirmation and do nothing else. */
  confirmationId?: string;
}

export class AdminKey {
  constructor(readonly key: string) {}
}

const ADMIN: Principal = { name: 'admin', scopes: SCOPES };
const TOKEN_PREFIX = 'confirm.';
const hashOf = (key: string): string => hash('sha256', key, 'base64');

@Injectable()
export class ApiKeys {
  /** By hash, so that the time a lookup takes says nothing about a key. */
  private readonly principals: Map<string, Principal>;

  constructor(
    { key }: AdminKey,
    private readonly ledger: Ledger,
  ) {
    this.principals = new Map([[hashOf(key), ADMIN]]);
  }

  authenticate(authorization: string | undefined): Principal {
    if (authorization?.slice(0, 7).toLowerCase() !== 'bearer ') {
      throw new Problem(401, 'UNAUTHENTICATED', 'Send an API key as "Authorization: Bearer KEY".');
    }
    const key = authorization.slice(7).trim();
    const principal = this.principals.get(hashOf(key)) ?? this.readToken(key);
    if (!principal) throw new Problem(401, 'UNAUTHENTICATED', 'The API key is not known.');
    return principal;
  }

  confirmationToken(id: string): string {
    return `${TOKEN_PREFIX}${id}.${this.ledger.keys.signer.sign('confirmation', id)}`;
  }

  private readToken(key: string): Principal | undefined {
    if (!key.startsWith(TOKEN_PREFIX)) return undefined;
    const [id = '', signature = ''] = key.slice(TOKEN_PREFIX.length).split('.');
    return this.ledger.keys.signer.verify('confirmation', id, signature)
      ? { name: 'token', scopes: [], confirmationId: id }
      : undefined;
  }
}

export function requireScope({ scopes }: Principal, ...anyOf: Scope[]): void {
  if (!anyOf.some((scope) => scopes.includes(scope))) {
    throw new Problem(403, 'FORBIDDEN', `This needs a key with the ${anyOf.join(' or ')} scope.`);
  }
}
