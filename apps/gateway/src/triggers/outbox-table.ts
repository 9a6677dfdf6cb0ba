import pg from 'pg';
import { messageOf, SetupError, within } from '#support';
import type { OutboxRow } from '#triggers';

export interface Waiting {
  id: string;
  /** The one that wrote the row. */
  transaction: string;
  bytes: number;
}

const asText = (text: string): string => text;
/** Bad credentials, or a database, table, column or grant that is missing. */
const NEEDS_OPERATOR = /^(28|3D|3F|42)/;

function explain(error: unknown): never {
  const mendable = error instanceof pg.DatabaseError && NEEDS_OPERATOR.test(error.code!);
  throw mendable ? new SetupError(`PostgreSQL says: ${messageOf(error)}`) : error;
}

/** An application's outbox table. It keeps no session state, so a pooler may stand in between. */
export class OutboxTable {
  private readonly client: pg.Client;
  private readonly name: string;

  constructor(dsn: string, table: string) {
    // pg would take any other text for a host or a database, and repeat it in an error.
    if (!/^postgres(ql)?:\/\//.test(dsn)) throw new SetupError('The DSN must be a URL that starts with postgres://.');
    this.name = table.split('.').map(pg.escapeIdentifier).join('.');
    this.client = new pg.Client({
      connectionString: dsn,
      fallback_application_name: 'agent-reach-outbox',
      connectionTimeoutMillis: 5000,
      query_timeout: 15_000,
      keepAlive: true,
      types: { getTypeParser: () => asText } as pg.CustomTypesConfig,
    });
    // The next query meets the same error.
    this.client.on('error', () => undefined);
  }

  async connect(): Promise<void> {
    await this.client.connect().catch(explain);
    await this.query(`SELECT id, payload FROM ${this.name} LIMIT 0`);
  }

  async oldest(limit: number, exceptIds: string[]): Promise<Waiting[]> {
    const rows = await this.query(
      `SELECT id, xmin, octet_length(ROW(waiting.*)::text) AS bytes FROM ${this.name} AS waiting
       WHERE id <> ALL($1) ORDER BY id LIMIT ${limit}`,
      [exceptIds],
    );
    return rows.map(({ id, xmin, bytes }) => ({ id: id!, transaction: xmin!, bytes: Number(bytes) }));
  }

  /**
   * Deletes those that are still there, provided that `store` succeeds, and answers with their number. One replica
   * does this at a time, which keeps the rows' order. After a rejection, close the table.
   */
  async remove(
    batch: Waiting[],
    store: (rows: { row: OutboxRow; transaction: string }[]) => Promise<unknown>,
  ): Promise<number> {
    await this.query(`BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '15s'`);
    const [lock] = await this.query(`SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0)) AS held`, [
      `agent-reach outbox ${this.name}`,
    ]);
    const ids = batch.map(({ id }) => id);
    const removed =
      lock!.held === 't' ? await this.query(`DELETE FROM ${this.name} WHERE id = ANY($1) RETURNING *`, [ids]) : [];
    const byId = new Map(removed.map((row) => [row.id, row]));
    if (byId.size < removed.length) throw new SetupError(`Rows of ${this.name} share an id; make it the primary key.`);
    await store(batch.flatMap(({ id, transaction }) => (byId.has(id) ? [{ row: byId.get(id)!, transaction }] : [])));
    await this.query('COMMIT');
    return removed.length;
  }

  async close(): Promise<void> {
    await within(2000, this.client.end());
  }

  private async query(text: string, values?: unknown[]): Promise<OutboxRow[]> {
    return (await this.client.query<OutboxRow>(text, values).catch(explain)).rows;
  }
}
