import type { Database, DatabaseOptions } from './database-port.js';
import type { HotState, HotStateOptions } from './hot-port.js';
import { hotStateOn } from './hot/operations.js';

export type * from './database-port.js';
export type * from './hot-port.js';
export { lockFolder } from './lock-folder.js';

/** Resolves within about a second, whether or not Redis is there. */
export async function openHotState(options: HotStateOptions): Promise<HotState> {
  if (options.kind === 'redis') return hotStateOn(await (await import('./hot/redis-store.js')).openRedisStore(options));
  return hotStateOn(new (await import('./hot/memory-store.js')).MemoryStore(options.maxClaims));
}

/** PostgreSQL resolves at once and connects in the background. Embedded resolves once migrated; lock its folder first. */
export async function openDatabase(options: DatabaseOptions): Promise<Database> {
  if (options.kind === 'postgres') return (await import('./database/postgres.js')).openPostgres(options);
  return (await import('./embedded/embedded.js')).openEmbedded(options);
}
