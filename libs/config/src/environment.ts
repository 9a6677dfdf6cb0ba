import { resolve } from 'node:path';
import { SetupError } from '#support';

export interface Environment {
  /** Undefined in embedded mode. The executor-host has no database URL. */
  servers?: { kafkaBrokers: string[]; redisUrl: string; databaseUrl?: string };
  namespace: string;
  dataDir: string;
  adminKey?: string;
  signingKey?: string;
  host: string;
  port: number;
}

type Read = (name: string) => string | undefined;

/** Fits a Kafka topic, a Redis key and a PostgreSQL schema alike. */
const NAMESPACE = /^[A-Za-z0-9][\w-]{0,62}$/;
const BROKER = /^(?:[\w.-]+|\[[\da-f:.]+\]):(\d+)$/i;

const isPort = (text: string): boolean => /^\d{1,5}$/.test(text) && Number(text) <= 65_535;

/** The message leaves the value out, since a URL may hold a password. */
function readUrl(read: Read, name: string, schemes: string[]): string | undefined {
  const url = read(name);
  if (url === undefined || schemes.some((scheme) => url.startsWith(scheme))) return url;
  throw new SetupError(`${name} must be a URL that starts with ${schemes.join(' or ')}.`);
}

function readServers(read: Read): Environment['servers'] {
  const brokers = read('REACH_KAFKA_BROKERS');
  const redisUrl = readUrl(read, 'REACH_REDIS_URL', ['redis://', 'rediss://']);
  const databaseUrl = readUrl(read, 'REACH_DATABASE_URL', ['postgres://', 'postgresql://']);
  if (!brokers && !redisUrl && !databaseUrl) return undefined;
  if (!brokers || !redisUrl) {
    const missing = ['REACH_KAFKA_BROKERS', 'REACH_REDIS_URL'].filter((name) => !read(name));
    const given = ['REACH_KAFKA_BROKERS', 'REACH_REDIS_URL', 'REACH_DATABASE_URL'].filter(read);
    throw new SetupError(`Set ${missing.join(' and ')} too, or unset ${given.join(' and ')} to run embedded.`);
  }
  const kafkaBrokers = brokers.match(/[^\s,]+/g) ?? [];
  if (kafkaBrokers.length === 0 || !kafkaBrokers.every((broker) => isPort(BROKER.exec(broker)?.[1] ?? ''))) {
    throw new SetupError('REACH_KAFKA_BROKERS must list HOST:PORT pairs, separated by commas.');
  }
  return { kafkaBrokers, redisUrl, databaseUrl };
}

/** `data` and `port` come from the command line, and win over the variables. */
export function readEnvironment(
  env: Readonly<Record<string, string | undefined>>,
  options: { dir: string; data?: string; port?: number | string },
): Environment {
  const read: Read = (name) => env[name]?.trim() || undefined;
  const namespace = read('REACH_NAMESPACE') ?? 'reach';
  if (!NAMESPACE.test(namespace)) {
    throw new SetupError(
      `REACH_NAMESPACE must be 1 to 63 ASCII letters, digits, _ and -, starting with a letter or digit; it is "${namespace}".`,
    );
  }
  const port = String(options.port ?? read('REACH_PORT') ?? 8080);
  if (!isPort(port)) {
    const name = options.port === undefined ? 'REACH_PORT' : '--port';
    throw new SetupError(`${name} must be a whole number from 0 to 65535; it is "${port}".`);
  }
  return {
    servers: readServers(read),
    namespace,
    dataDir: options.data ? resolve(options.data) : resolve(options.dir, '.reach'),
    adminKey: read('REACH_ADMIN_KEY'),
    signingKey: read('REACH_SIGNING_KEY'),
    host: read('REACH_HOST') ?? '127.0.0.1',
    port: Number(port),
  };
}
