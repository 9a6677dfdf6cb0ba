import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { kafkaRecipe, type BrokerPorts } from './kafka.js';
import { freePort, HOST } from './ports.js';
import { postgresRecipe } from './postgres.js';
import { ensurePrograms, type Program } from './programs.js';
import { redisRecipe } from './redis.js';
import { Server } from './server.js';

export interface InfraOptions {
  /** How many brokers. With 3, topics have three replicas, of which two must be in sync. */
  kafka?: 1 | 3;
  redis?: boolean;
  postgres?: boolean;
  /** Given where a server will listen, answers with the port that clients are to use: that of a proxy in front. */
  advertise?(server: { name: string; port: number }): number | Promise<number>;
}

interface Ports {
  port: number;
  advertised: number;
}

/** All that is needed to find a set of servers again. */
export interface Plan {
  version: 1;
  clusterId: string;
  password: string;
  kafka: BrokerPorts[];
  redis?: Ports;
  postgres?: Ports;
}

export interface Servers {
  /** Named kafka-0, kafka-1 and so on, after their node ids. */
  kafka: Server[];
  redis?: Server;
  postgres?: Server;
  all: Server[];
  env: { REACH_KAFKA_BROKERS?: string; REACH_REDIS_URL?: string; REACH_DATABASE_URL?: string };
}

export async function makePlan(options: InfraOptions): Promise<Plan> {
  const ports = async (name: string): Promise<Ports> => {
    const port = await freePort();
    return { port, advertised: (await options.advertise?.({ name, port })) ?? port };
  };
  const kafka: BrokerPorts[] = [];
  for (let id = 0; id < (options.kafka ?? 0); id++) {
    kafka.push({ ...(await ports(`kafka-${id}`)), internal: await freePort(), controller: await freePort() });
  }
  return {
    version: 1,
    clusterId: randomBytes(16).toString('base64url'),
    password: randomBytes(12).toString('hex'),
    kafka,
    redis: options.redis ? await ports('redis') : undefined,
    postgres: options.postgres ? await ports('postgres') : undefined,
  };
}

export function serversOf(root: string, plan: Plan): Servers {
  const kafka = plan.kafka.map(({ port }, id) => {
    const dir = join(root, `kafka-${id}`);
    return new Server(`kafka-${id}`, port, dir, kafkaRecipe(dir, plan.clusterId, plan.kafka, id));
  });
  const servers: Servers = { kafka, all: [...kafka], env: {} };
  if (kafka.length > 0) servers.env.REACH_KAFKA_BROKERS = plan.kafka.map((one) => `${HOST}:${one.advertised}`).join();
  if (plan.redis) {
    const [{ port, advertised }, dir] = [plan.redis, join(root, 'redis')];
    servers.all.push((servers.redis = new Server('redis', port, dir, redisRecipe(dir, port))));
    servers.env.REACH_REDIS_URL = `redis://${HOST}:${advertised}`;
  }
  if (plan.postgres) {
    const [{ port, advertised }, dir] = [plan.postgres, join(root, 'postgres')];
    servers.all.push((servers.postgres = new Server('postgres', port, dir, postgresRecipe(dir, port, plan.password))));
    servers.env.REACH_DATABASE_URL = `postgres://reach:${plan.password}@${HOST}:${advertised}/postgres`;
  }
  return servers;
}

export async function startAll({ kafka, redis, postgres, all }: Servers): Promise<void> {
  const programs: Program[] = ['ps'];
  if (kafka.length > 0) programs.push('java', 'mvn', 'kcat');
  if (redis) programs.push('redis-server');
  if (postgres) programs.push('postgres');
  await ensurePrograms(programs);
  // Every start ends before a failure is reported, so that whoever cleans up leaves nothing behind.
  const failed = (await Promise.allSettled(all.map((server) => server.start()))).find((r) => r.status === 'rejected');
  if (failed) throw failed.reason;
}

/** The data is about to be deleted, so a clean shutdown would buy nothing. PostgreSQL is let free its shared memory. */
export async function stopAll({ all, postgres }: Servers): Promise<void> {
  postgres?.signal('SIGCONT');
  await Promise.all(all.map((server) => server.kill(server === postgres ? 'SIGQUIT' : 'SIGKILL')));
}
