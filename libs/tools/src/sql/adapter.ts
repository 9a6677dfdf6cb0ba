import { bindStatement, toolEffect, type SqlDialect, type SqlToolConfig } from '#config';
import { SetupError } from '#support';
import type { Adapter, Context } from '../adapter.js';
import { Rotating } from '../rotating.js';
import { Rows, type Driver } from './driver.js';
import { compileParams } from './params.js';

const DEFAULT_MAX_ROWS = 1000;
const DEFAULT_CONNECTIONS = 10;

function dialectOf(dsn: string, name: string): SqlDialect {
  if (/^postgres(ql)?:\/\//.test(dsn)) return 'postgres';
  if (/^(mysql|mariadb):\/\//.test(dsn)) return 'mysql';
  throw new SetupError(`${name} is not a PostgreSQL, MySQL or MariaDB URL.`);
}

export async function openSql(
  config: SqlToolConfig,
  { secrets, maxResultBytes }: Context,
): Promise<Adapter<unknown[]>> {
  const dsn = (): string => secrets.values[config.dsnEnv]!;
  const dialect = dialectOf(dsn(), config.dsnEnv);
  const { openDriver } = await (dialect === 'postgres' ? import('./postgres.js') : import('./mysql.js'));
  const { text: statement, count } = bindStatement(config.statement, dialect);
  const options = {
    statement,
    isWrite: toolEffect(config) === 'write',
    connections: config.maxConcurrency ?? DEFAULT_CONNECTIONS,
  };
  // Each tool has its own pool, so that a slow statement holds up no other tool.
  const drivers = new Rotating<Driver>(
    (dsn) => openDriver({ ...options, dsn }),
    (driver) => driver.close(),
  );
  const paramsOf = compileParams(config);
  return {
    fill: (scope) => paramsOf(scope, count),
    async send(params, call) {
      const rows = new Rows(config.maxRows ?? DEFAULT_MAX_ROWS, maxResultBytes);
      const changed = await drivers.get(dsn()).run(params, rows, call);
      call.succeeded = true;
      return rows.result(changed);
    },
    close: () => drivers.close(),
  };
}
