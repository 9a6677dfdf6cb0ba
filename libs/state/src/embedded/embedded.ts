import { resolve } from 'node:path';
import type { Database, DatabaseOptions } from '../database-port.js';
import { Engine } from './engine.js';

export async function openEmbedded(options: Extract<DatabaseOptions, { kind: 'embedded' }>): Promise<Database> {
  const engine = new Engine(resolve(options.dir));
  try {
    // TypeORM loads while the engine starts in its own thread.
    const [{ PooledDatabase }, { Source }] = await Promise.all([
      import('../database/pooled-database.js'),
      import('../database/source.js'),
      engine.start(),
    ]);
    const source = new Source({
      schema: 'reach',
      migrations: options.migrations,
      // The engine has one session, which outlives a connection: end whatever the last one left open.
      settings: 'ROLLBACK; DEALLOCATE ALL',
      pool: {
        stream: () => engine.socket(),
        user: 'postgres',
        database: 'postgres',
        ssl: false,
        max: 1,
        idleTimeoutMillis: 0,
        connectionTimeoutMillis: 30_000,
      },
    });
    const database = new (class extends PooledDatabase {
      override close(): Promise<void> {
        return super.close().finally(() => engine.stop());
      }
    })(source);
    await database.start().catch((error) => database.close().then(() => Promise.reject(error)));
    return database;
  } catch (error) {
    await engine.stop();
    throw error;
  }
}
