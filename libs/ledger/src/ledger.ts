import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Bus } from '#bus';
import { IdMaker } from '#events';
import { Signer, type Outgoing } from '#flows';
import type { Database, Sql } from '#state';
import { log, messageOf, UnavailableError, untilAvailable } from '#support';
import { CardSigner } from '#team';
import { createDays, MissingDaysError } from './history.js';
import { addToOutbox, clearOutbox } from './outbox.js';

/** What derives from the signing key. */
export interface Keys {
  signer: Signer;
  ids: IdMaker;
  cards: CardSigner;
}

export class Ledger {
  /** Resolves once the signing key is known, which without a configured one takes a reachable ledger. */
  readonly keysLoaded: Promise<Keys>;
  private loaded: Keys | undefined;

  constructor(
    readonly db: Database,
    private readonly bus: Bus,
    signingKey: string | undefined,
    closing: AbortSignal,
  ) {
    const secret = signingKey ?? untilAvailable('read the signing key', () => storedSigningKey(db), closing);
    this.keysLoaded = Promise.resolve(secret).then((key) => {
      const signer = new Signer(key);
      const cards = new CardSigner(Buffer.from(signer.sign('cards', ''), 'base64url'));
      return (this.loaded = { signer, cards, ids: new IdMaker(crc32(signer.sign('ids', ''))) });
    });
    this.keysLoaded.catch(() => undefined);
  }

  get hasKeys(): boolean {
    return this.loaded !== undefined;
  }

  get keys(): Keys {
    if (!this.loaded) throw new UnavailableError('LEDGER_UNAVAILABLE', 'The signing key has not been read yet.');
    return this.loaded;
  }

  /**
   * Commits `work` together with the messages that it pushes, then publishes them. If this process dies in between,
   * a router finds them in the outbox. `work` may be run more than once.
   */
  async transact<T>(work: (sql: Sql, messages: Outgoing[]) => Promise<T>): Promise<T> {
    const { result, messages, outboxId } = await this.withDays(() =>
      this.db.transaction(async (sql) => {
        const messages: Outgoing[] = [];
        const result = await work(sql, messages);
        return { result, messages, outboxId: await addToOutbox(sql, messages) };
      }),
    );
    void this.deliver(messages, outboxId);
    return result;
  }

  /** Runs work that writes history, creating any day that it turns out to need. */
  async withDays<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof MissingDaysError)) throw error;
      await createDays(this.db, error.timesMs);
      return work();
    }
  }

  async deliver(messages: readonly Outgoing[], outboxId: number | undefined): Promise<void> {
    try {
      await Promise.all(messages.map(({ topic, message, key }) => this.bus.publish(topic, message, key)));
      if (outboxId !== undefined) await clearOutbox(this.db, outboxId);
    } catch (error) {
      log.debug({ cause: messageOf(error) }, 'Messages stay in the outbox');
    }
  }
}

async function storedSigningKey(sql: Sql): Promise<string> {
  const [row] = await sql.query<{ value: string }>(
    `INSERT INTO settings VALUES ('signing-key', $1) ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value`,
    [randomBytes(32).toString('base64url')],
  );
  return row!.value;
}
