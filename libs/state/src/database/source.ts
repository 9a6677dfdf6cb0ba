import pg from 'pg';
import { DataSource } from 'typeorm';
import { log, messageOf, SetupError, UnavailableError, within } from '#support';
import type { DatabaseOptions } from '../database-port.js';
import { Connection } from './connection.js';
import { unavailable } from './errors.js';
import { migrate } from './migrate.js';

const GOODBYE_MS = 1000;

export interface SourceOptions {
  schema: string;
  migrations: DatabaseOptions['migrations'];
  pool: pg.PoolConfig & { patienceMs?: number };
  /** Statements for each new connection. Unlike start-up parameters, they cannot be overridden in a URL. */
  settings: string;
}

/** A DataSource and the connections under it. */
export class Source {
  private readonly connections = new Set<Connection>();
  private readonly dataSource: DataSource;
  private closed = false;

  constructor(private readonly options: SourceOptions) {
    const { schema, migrations, pool, settings } = options;
    const track = (connection: Connection): void => {
      this.connections.add(connection);
      connection.once('end', () => this.connections.delete(connection));
    };
    class TrackedConnection extends Connection {
      constructor(config?: pg.ClientConfig) {
        super(config);
        track(this);
      }
    }
    const prepare = `${settings}; SET search_path = ${pg.escapeIdentifier(schema)}; SET synchronous_commit = on`;
    this.dataSource = new DataSource({
      type: 'postgres',
      driver: pg,
      schema,
      migrations,
      installExtensions: false,
      logger: SILENT,
      poolErrorHandler: (error) => log.debug({ cause: messageOf(error) }, 'An idle ledger connection ended'),
      extra: { ...pool, Client: TrackedConnection, onConnect: (connection: Connection) => connection.query(prepare) },
    });
  }

  /** Connects and migrates. Rejects with an UnavailableError or a SetupError, and may then be called again. */
  async start(): Promise<void> {
    try {
      if (!this.dataSource.isInitialized) await this.dataSource.initialize();
      if (!this.closed) await migrate(this.dataSource, this.options.schema);
    } catch (error) {
      throw error instanceof SetupError || error instanceof UnavailableError ? error : unavailable(error);
    } finally {
      if (this.closed) await this.close();
    }
  }

  /** Lends a connection to one caller at a time. */
  async borrow(): Promise<{ connection: Connection; release(): Promise<void> }> {
    const runner = this.dataSource.createQueryRunner();
    return { connection: (await runner.connect()) as Connection, release: () => runner.release() };
  }

  async close(): Promise<void> {
    this.closed = true;
    if (this.dataSource.isInitialized) await within(GOODBYE_MS, Promise.allSettled([this.dataSource.destroy()]));
    for (const connection of this.connections) connection.cut('it was closed');
  }
}

/** TypeORM's own logger prints a failed migration on standard output, whatever its level. */
const ignore = (): void => {};
const SILENT = {
  log: ignore,
  logQuery: ignore,
  logQueryError: ignore,
  logQuerySlow: ignore,
  logSchemaBuild: ignore,
  logMigration: ignore,
};
