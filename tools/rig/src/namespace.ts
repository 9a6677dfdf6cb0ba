import { Redis } from 'ioredis';
import pg from 'pg';
import { openKafkaClient } from '#bus';

/** Removes an install's topics, keys and schema, so that shared servers do not slow down as runs pile up. */
export async function dropNamespace({
  REACH_KAFKA_BROKERS,
  REACH_REDIS_URL,
  REACH_DATABASE_URL,
  REACH_NAMESPACE,
}: NodeJS.ProcessEnv): Promise<void> {
  const dropTopics = async (): Promise<void> => {
    const admin = (await openKafkaClient({ brokers: REACH_KAFKA_BROKERS!.split(','), logLevel: 0 })).admin();
    await admin.connect();
    const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(`${REACH_NAMESPACE}.`));
    await admin.deleteTopics({ topics, timeout: 30_000 }).finally(() => admin.disconnect());
  };
  const dropKeys = async (): Promise<void> => {
    const redis = new Redis(REACH_REDIS_URL!);
    for await (const keys of redis.scanStream({ match: `*${REACH_NAMESPACE}*`, count: 10_000 }) as AsyncIterable<
      string[]
    >) {
      if (keys.length > 0) await redis.unlink(keys);
    }
    redis.disconnect();
  };
  const dropSchema = async (): Promise<void> => {
    const client = new pg.Client(REACH_DATABASE_URL);
    await client.connect();
    await client
      .query(`DROP SCHEMA IF EXISTS ${client.escapeIdentifier(REACH_NAMESPACE!)} CASCADE`)
      .finally(() => client.end());
  };
  await Promise.allSettled([dropTopics(), dropKeys(), dropSchema()]);
}
