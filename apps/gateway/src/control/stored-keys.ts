import { randomBytes } from 'node:crypto';
import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { indexKey, toAll } from '#flows';
import { addKey, audit, keysVersion, Ledger, listKeys, revokeKey, type StoredKey } from '#ledger';
import { Platform } from '#platform';
import type { Sql } from '#state';
import { Loop } from '#support';
import { ApiKeys, hashOf } from '../http/api-keys.js';
import type { Limit, Principal } from '../http/principal.js';
import { notFound, Problem } from '../http/problem.js';

export type Rights = Pick<Principal, 'scopes' | Limit>;

function viewOf({ keyId, name, rights, createdAt, revokedAt }: StoredKey): object {
  return { keyId, name, ...rights, createdAt, revokedAt: revokedAt ?? undefined };
}

/** Keeps the keys in the ledger, and this gateway's copy of them current. Requests are checked against the copy. */
@Injectable()
export class StoredKeys implements OnModuleInit, OnModuleDestroy {
  /** The first attempt to read them has ended. */
  tried = false;
  private version = -1;
  private readonly loop: Loop;

  constructor(
    { inbox, environment }: Platform,
    private readonly ledger: Ledger,
    private readonly keys: ApiKeys,
  ) {
    this.loop = new Loop('read the API keys', async () => {
      await ledger.db.tried;
      await this.refresh().finally(() => (this.tried = true));
      // A lone process makes every change itself.
      return environment.servers ? 1000 : 60_000;
    });
    inbox.onChange('keys', () => this.loop.wake());
  }

  onModuleInit(): void {
    this.loop.start();
  }

  onModuleDestroy(): void {
    void this.loop.stop();
  }

  async list(): Promise<object[]> {
    return (await listKeys(this.ledger.db)).map(viewOf);
  }

  /** The only time that the key itself is known. It has 192 random bits, so a fast hash is enough. */
  async create(caller: Principal, name: string, rights: Rights): Promise<object> {
    const key = `reach_${randomBytes(24).toString('base64url')}`;
    const keyId = `key:${randomBytes(6).toString('hex')}`;
    const stored = await this.change(caller, 'key.create', (sql) =>
      addKey(sql, { keyId, name, hash: hashOf(key), rights }),
    );
    if (!stored) throw new Problem(409, 'NAME_TAKEN', `A key named "${name}" is in use.`);
    return { ...viewOf(stored), key };
  }

  async revoke(caller: Principal, idOrName: string): Promise<object> {
    const stored = await this.change(caller, 'key.revoke', (sql) => revokeKey(sql, indexKey(idOrName)));
    if (!stored) throw notFound(`key "${indexKey(idOrName)}" in use`);
    return viewOf(stored);
  }

  private async change(
    caller: Principal,
    action: string,
    write: (sql: Sql) => Promise<StoredKey | undefined>,
  ): Promise<StoredKey | undefined> {
    const changed = await this.ledger.transact(async (sql, messages) => {
      const key = await write(sql);
      if (!key) return undefined;
      await audit(sql, { actor: caller.name, action, target: key.name, detail: { keyId: key.keyId, ...key.rights } });
      messages.push(toAll({ kind: 'changed', what: 'keys' }));
      return key;
    });
    // The change is stored, so its answer must not be lost to a failure here.
    await this.refresh().catch(() => this.loop.wake());
    return changed;
  }

  private async refresh(): Promise<void> {
    if ((await keysVersion(this.ledger.db)) === this.version) return;
    const all = await listKeys(this.ledger.db);
    const inUse = all.filter(({ revokedAt }) => revokedAt === null);
    // Of two readings that overlap, the older must not bring a revoked key back.
    const version = 2 * all.length - inUse.length;
    if (version < this.version) return;
    this.version = version;
    this.keys.setStored(
      new Map(inUse.map(({ hash, keyId, name, rights }) => [hash, { ...(rights as Rights), keyId, name }])),
    );
  }
}
