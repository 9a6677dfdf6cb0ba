import { createHash } from 'node:crypto';
import { SetupError } from '#support';
import type { Database, DatabaseOptions } from '../database-port.js';
import { PooledDatabase } from './pooled-database.js';
import { Source } from './source.js';

// LZ4, where the server has it, packs a large value several times as fast as the default.
const SETTINGS = `
  SET application_name = 'agent-reach';
  SET lock_timeout = '10s';
  SET statement_timeout = '15s';
  SET idle_in_transaction_session_timeout = '10s';
  SET tcp_keepalives_idle = 10;
  SET tcp_keepalives_interval = 5;
  SET tcp_keepalives_count = 3;
  SET jit = off;
  SELECT set_config(name, 'lz4', false) FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)`;

/** No server timeout ends a session whose client stopped halfway through a message, so whoever waits on its locks does. */
const END_STALLED_SESSIONS = `
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE application_name = 'agent-reach' AND usename = current_user AND datname = current_database()
    AND state = 'active' AND wait_event IN ('ClientRead', 'ClientWrite') AND state_change < now() - interval '10s'`;

export function openPostgres({
  url,
  tls,
  namespace,
  migrations,
}: Extract<DatabaseOptions, { kind: 'postgres' }>): Database {
  // A URL for a Unix socket may name a user and no host, which only pg's parser accepts.
  if (!/^postgres(ql)?:\/\//.test(url) || !URL.canParse(url.replace('@/', '@socket/'))) {
    throw new SetupError('The PostgreSQL URL is not valid. Write it as postgres://user:password@host:5432/database.');
  }
  const source = new Source({
    schema: schemaOf(namespace),
    migrations,
    settings: SETTINGS,
    pool: {
      ...(tls ? { connectionString: withoutSslMode(url), ssl: tls } : { connectionString: url }),
      max: 6,
      connectionTimeoutMillis: 10_000,
      idleTimeoutMillis: 60_000,
      patienceMs: 18_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    },
  });
  let sweep: Promise<unknown> | undefined;
  const database: PooledDatabase = new PooledDatabase(source, () => {
    sweep ??= Promise.allSettled([database.query(END_STALLED_SESSIONS)]).then(() => (sweep = undefined));
  });
  void database.recover();
  return database;
}

/** pg lets any TLS setting in the URL replace the certificates that it is given. */
function withoutSslMode(url: string): string {
  const [address, query = ''] = url.split(/\?(.*)/s);
  const kept = query
    .split('&')
    .filter((pair) => pair && !/^sslmode=(prefer|require|verify-ca|verify-full)$/.test(pair));
  const rival = kept.find((pair) => pair.startsWith('ssl'))?.split('=')[0];
  if (rival)
    throw new SetupError(`The PostgreSQL URL's ${rival} conflicts with REACH_DATABASE_CA or REACH_DATABASE_CERT.`);
  return `${address}?${kept.join('&')}`;
}

/** The namespace itself where that is a safe name. Otherwise a digest keeps apart namespaces that sanitise alike. */
export function schemaOf(namespace: string): string {
  if (/^(?!pg_)[\w-]{1,63}$/.test(namespace)) return namespace;
  const digest = createHash('sha256').update(namespace).digest('hex').slice(0, 12);
  return `_${namespace.replace(/[^\w-]/g, '_').slice(0, 48)}_${digest}`;
}
