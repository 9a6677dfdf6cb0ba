import { resolve } from 'node:path';
import { SetupError } from '#support';
import { isPort, readerOf, type Read, type Tls } from './server-variables.js';
import { readDatabase, readServers, type Servers } from './servers.js';

export interface Environment {
  /** Undefined in embedded mode. */
  servers?: Servers;
  namespace: string;
  dataDir: string;
  adminKey?: string;
  signingKey?: string;
  host: string;
  port: number;
}

/** Fits a Kafka topic, a Redis key and a PostgreSQL schema alike. */
const NAMESPACE = /^[A-Za-z0-9][\w-]{0,62}$/;

type Variables = Readonly<Record<string, string | undefined>>;

function readNamespace(read: Read): string {
  const namespace = read('REACH_NAMESPACE') ?? 'reach';
  if (NAMESPACE.test(namespace)) return namespace;
  throw new SetupError(
    `REACH_NAMESPACE must be 1 to 63 ASCII letters, digits, _ and -, starting with a letter or digit; it is "${namespace}".`,
  );
}

/** For a command that needs PostgreSQL and no other server. */
export function readLedgerEnvironment(env: Variables, dir: string): { url: string; tls?: Tls; namespace: string } {
  const read = readerOf(env, dir);
  const { databaseUrl: url, databaseTls: tls } = readDatabase(read);
  if (!url) throw new SetupError('Set REACH_DATABASE_URL. An embedded ledger is migrated when it starts.');
  return { url, tls, namespace: readNamespace(read) };
}

/** `data` and `port` come from the command line, and win over the variables. */
export function readEnvironment(
  env: Variables,
  options: { dir: string; data?: string; port?: number | string },
): Environment {
  const read = readerOf(env, options.dir);
  const namespace = readNamespace(read);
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
