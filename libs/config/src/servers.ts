import { SetupError } from '#support';
import { readAddresses, readChoice, readTls, readUrl, type Read, type Tls } from './server-variables.js';

const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;

export interface Servers {
  kafkaBrokers: string[];
  kafkaTls?: Tls;
  kafkaSasl?: { mechanism: (typeof MECHANISMS)[number]; username: string; password: string };
  redisUrl: string;
  redisTls?: Tls;
  redisSentinels?: { addresses: string[]; username?: string; password?: string };
  redisCluster?: string[];
  /** The executor-host has none. */
  databaseUrl?: string;
  databaseTls?: Tls;
}

function readKafkaLogin(read: Read): Pick<Servers, 'kafkaTls' | 'kafkaSasl'> {
  const wantsTls = readChoice(read, 'REACH_KAFKA_TLS', ['true', 'false']);
  const certificates = readTls(read, 'REACH_KAFKA');
  if (certificates && wantsTls === 'false') {
    throw new SetupError('REACH_KAFKA_TLS is false, but REACH_KAFKA_CA or REACH_KAFKA_CERT is set.');
  }
  const kafkaTls = certificates ?? (wantsTls === 'true' ? {} : undefined);
  const mechanism = readChoice(read, 'REACH_KAFKA_SASL', MECHANISMS);
  const [username, password] = [read('REACH_KAFKA_USERNAME'), read('REACH_KAFKA_PASSWORD')];
  if (!mechanism && !username && !password) return { kafkaTls };
  if (!mechanism || !username || !password) {
    throw new SetupError('Set all of REACH_KAFKA_SASL, REACH_KAFKA_USERNAME and REACH_KAFKA_PASSWORD, or none.');
  }
  if (mechanism === 'plain' && !kafkaTls && !wantsTls) {
    throw new SetupError(
      'SASL PLAIN sends the password as it is. Set REACH_KAFKA_TLS to true, or to false to allow it.',
    );
  }
  return { kafkaTls, kafkaSasl: { mechanism, username, password } };
}

function readRedisLogin(read: Read, url: string): Pick<Servers, 'redisTls' | 'redisSentinels' | 'redisCluster'> {
  const redisTls = readTls(read, 'REACH_REDIS');
  if (redisTls && !url.startsWith('rediss://')) {
    throw new SetupError('REACH_REDIS_CA or REACH_REDIS_CERT is set, so REACH_REDIS_URL must start with rediss://.');
  }
  const addresses = readAddresses(read, 'REACH_REDIS_SENTINELS');
  const redisCluster = readAddresses(read, 'REACH_REDIS_CLUSTER');
  if (addresses && redisCluster) throw new SetupError('Set REACH_REDIS_SENTINELS or REACH_REDIS_CLUSTER, not both.');
  const redisSentinels = addresses && {
    addresses,
    username: read('REACH_REDIS_SENTINEL_USERNAME'),
    password: read('REACH_REDIS_SENTINEL_PASSWORD'),
  };
  return { redisTls, redisSentinels, redisCluster };
}

export function readDatabase(read: Read): Pick<Servers, 'databaseUrl' | 'databaseTls'> {
  return {
    databaseUrl: readUrl(read, 'REACH_DATABASE_URL', ['postgres://', 'postgresql://']),
    databaseTls: readTls(read, 'REACH_DATABASE'),
  };
}

/** Undefined in embedded mode. */
export function readServers(read: Read): Servers | undefined {
  const kafkaBrokers = readAddresses(read, 'REACH_KAFKA_BROKERS');
  const redisUrl = readUrl(read, 'REACH_REDIS_URL', ['redis://', 'rediss://']);
  const database = readDatabase(read);
  if (!kafkaBrokers && !redisUrl && !database.databaseUrl) return undefined;
  if (!kafkaBrokers || !redisUrl) {
    const missing = ['REACH_KAFKA_BROKERS', 'REACH_REDIS_URL'].filter((name) => !read(name));
    const given = ['REACH_KAFKA_BROKERS', 'REACH_REDIS_URL', 'REACH_DATABASE_URL'].filter(read);
    throw new SetupError(`Set ${missing.join(' and ')} too, or unset ${given.join(' and ')} to run embedded.`);
  }
  return { kafkaBrokers, ...readKafkaLogin(read), redisUrl, ...readRedisLogin(read, redisUrl), ...database };
}
