import pg from 'pg';
import Cursor from 'pg-cursor';
import { isJsonObject, RawJson, stringifyJson, type JsonObject } from '#json';
import type { Call } from '../call.js';
import { failed } from '../failure.js';
import { exactNumber, jsonOrText } from '../values.js';
import { CONNECT_TIMEOUT_MS, serverTimeoutMs, type Driver, type DriverOptions, type Rows } from './driver.js';

const WRITE_BATCH_ROWS = 1000;
const QUERY_CANCELED = '57014';
/** Connection, rollback, resources, lock not available, operator intervention, system error. */
const TRANSIENT = /^(08|40|53|55P03|57|58)/;
/** A deferred constraint or a serialization failure: the errors with which COMMIT certainly rolls back. */
const COMMIT_REFUSED = /^(23|40(?!003)|P0)/;

const { BOOL, INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8, JSON: JSON_TYPE, JSONB } = pg.types.builtins;
const TEXT_ARRAY = 1009;
const textArray = pg.types.getTypeParser(TEXT_ARRAY as number) as (text: string) => unknown;
const SCALARS: [types: number[], arrayTypes: number[], parse: (text: string) => unknown][] = [
  [[BOOL], [1000], (text) => text === 't'],
  [[INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8], [1005, 1007, 1016, 1231, 1021, 1022], exactNumber],
  [[JSON_TYPE, JSONB], [199, 3807], jsonOrText],
  [[], [TEXT_ARRAY, 1015, 2951], String],
];

/** Numbers keep their digits. Dates and every other type stay the server's text, which no time zone can shift. */
function getTypeParser(type: number): (text: string) => unknown {
  const [, arrayTypes, parse] = SCALARS.find(([types, arrays]) => [...types, ...arrays].includes(type)) ?? [];
  if (!parse || !arrayTypes?.includes(type)) return parse ?? String;
  const each = (item: unknown): unknown =>
    Array.isArray(item) ? item.map(each) : item === null ? null : parse(item as string);
  return (text) => each(textArray(text));
}

/** A list of scalars is an array, for `= ANY(?)`. Any other structure is JSON. */
function bound(value: unknown): unknown {
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value) && !value.some((item) => isJsonObject(item) || Array.isArray(item))) return value.map(bound);
  return typeof value === 'object' && value !== null ? stringifyJson(value) : value;
}

/** A read stops one row past the cap. A write is fetched to its end, because a SELECT does its work row by row. */
function fetchRows(cursor: Cursor, rows: Rows, isWrite: boolean): Promise<number | undefined> {
  const batch = isWrite ? WRITE_BATCH_ROWS : rows.maxRows + 1;
  let seen = 0;
  return new Promise((resolve, reject) => {
    const next = (): void =>
      cursor.read(batch, (error, fetched, result) => {
        if (error) return reject(error);
        seen += fetched.length;
        if (isWrite && fetched.length === batch) return next();
        cursor.close(() => resolve(isWrite ? seen || (result.rowCount ?? 0) : undefined));
      });
    next();
  });
}

function translate(error: unknown, call: Call): unknown {
  if (!(error instanceof pg.DatabaseError)) return error;
  const code = error.code ?? '';
  if (COMMIT_REFUSED.test(code)) call.maybeApplied = false;
  // The same code means that an operator cancelled the statement, which is not a timeout.
  if (code === QUERY_CANCELED && call.remainingMs <= 300) call.expire();
  return failed(`PostgreSQL answered ${code}: ${error.message}`, TRANSIENT.test(code));
}

const ignore = (): void => undefined;

export function openDriver({ dsn, statement, isWrite, connections }: DriverOptions): Driver {
  const pool = new pg.Pool({ connectionString: dsn, max: connections, connectionTimeoutMillis: CONNECT_TIMEOUT_MS });
  // A broken connection also fails the query that is using it, and an idle one leaves the pool.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));

  async function transact(
    client: pg.PoolClient,
    params: unknown[],
    rows: Rows,
    call: Call,
  ): Promise<number | undefined> {
    const limit = serverTimeoutMs(call);
    await client.query(
      `BEGIN${isWrite ? '' : ' READ ONLY'}; SET LOCAL statement_timeout = ${limit};` +
        `SET LOCAL idle_in_transaction_session_timeout = ${call.remainingMs}`,
    );
    call.stage = 'request';
    const cursor = new Cursor(statement, params.map(bound), { types: { getTypeParser } });
    cursor.on('row', (row: JsonObject) => {
      if (!rows.add(row) && rows.overflowed && !isWrite) call.stop(rows.tooLarge());
    });
    const changed = await fetchRows(client.query(cursor), rows, isWrite);
    // Until COMMIT is sent, any failure at all leaves the write undone.
    call.commit();
    await client.query('COMMIT');
    return changed;
  }

  return {
    async run(params, rows, call) {
      let client: pg.PoolClient | undefined;
      const release = (broken: boolean): void => {
        client?.release(broken);
        client = undefined;
      };
      try {
        client = await pool.connect();
        if (call.stopped) throw call.stopped;
        call.onStop = () => release(true);
        return await transact(client, params, rows, call);
      } catch (error) {
        const failure = translate(error, call);
        await client?.query('ROLLBACK').catch(() => release(true));
        throw failure;
      } finally {
        release(false);
      }
    },
    close: () => pool.end(),
  };
}
