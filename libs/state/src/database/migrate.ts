import pg from 'pg';
import { MigrationExecutor, QueryFailedError, type DataSource } from 'typeorm';
import { log, messageOf, SetupError, UnavailableError } from '#support';
import type { Connection } from './connection.js';
import { translate } from './errors.js';

const OLDEST_MAJOR = 15;
const MIGRATION_PATIENCE_MS = 3600_000;

/** Brings the schema up to date in one transaction. Of several starters, one migrates and the others find it done. */
export async function migrate(source: DataSource, schema: string): Promise<void> {
  const runner = source.createQueryRunner();
  const connection = (await runner.connect()) as Connection;
  const { patienceMs } = connection;
  try {
    await checkServer(connection);
    await runner.startTransaction('READ COMMITTED');
    await runner.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [`agent-reach migrations ${schema}`]);
    // IF NOT EXISTS would demand the right to create schemas even of a login that was given its own.
    if (!(await runner.hasSchema(schema))) await runner.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);

    const executor = new MigrationExecutor(source, runner);
    const known = new Set(source.migrations.map((migration) => migration.name ?? migration.constructor.name));
    const executed = (await executor.getExecutedMigrations()).map(({ name }) => name);
    const unknown = executed.filter((name) => !known.has(name));
    if (unknown.length > 0) {
      throw new SetupError(
        `The ledger was migrated by a newer release (${unknown.join(', ')}). Run that release or a later one.`,
      );
    }
    if (executed.length < known.size) {
      connection.patienceMs &&= MIGRATION_PATIENCE_MS;
      await runner.query('SET LOCAL statement_timeout = 0');
      await executor.executePendingMigrations();
    }
    await runner.commitTransaction();
  } catch (error) {
    connection.cut('the migration failed');
    throw explain(error);
  } finally {
    connection.patienceMs = patienceMs;
    await runner.release();
  }
}

async function checkServer(connection: Connection): Promise<void> {
  const { rows } = await connection
    .query(`SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('fsync') AS fsync`)
    .catch((error: unknown) => Promise.reject(translate(error)));
  const [{ major, fsync }] = rows as [{ major: number; fsync: string }];
  if (major < OLDEST_MAJOR) throw new SetupError(`The ledger needs PostgreSQL ${OLDEST_MAJOR} or later, not ${major}.`);
  if (fsync === 'off') log.warn('PostgreSQL runs with fsync off: a power cut can lose commits and repeat writes');
}

function explain(error: unknown): Error {
  const cause = error instanceof QueryFailedError ? translate(error.driverError) : error;
  if (cause instanceof UnavailableError || cause instanceof SetupError) return cause;
  return new SetupError(`The ledger could not be migrated: ${messageOf(cause)}`);
}
