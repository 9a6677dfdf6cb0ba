import pg from 'pg';
import type { Ground } from '../systems/system.js';

/** Creates a user's own table, and returns the variable that leads to it. */
export async function shopWith({ infra }: Ground, table: string): Promise<NodeJS.ProcessEnv> {
  const client = new pg.Client(infra.env.REACH_DATABASE_URL);
  await client.connect();
  await client.query(`CREATE TABLE ${table}`).finally(() => client.end());
  return { SHOP_DSN: infra.env.REACH_DATABASE_URL };
}
