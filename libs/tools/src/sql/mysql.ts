import mysql, { type FieldPacket, type PoolConnection, type QueryError, type ResultSetHeader } from 'mysql2';
import { RawJson, stringifyJson, type JsonObject } from '#json';
import type { Call } from '../call.js';
import { failed } from '../failure.js';
import { exactNumber, jsonOrText } from '../values.js';
import { CONNECT_TIMEOUT_MS, serverTimeoutMs, type Driver, type DriverOptions, type Rows } from './driver.js';

/** MariaDB's and MySQL's. */
const TIMED_OUT = [1969, 3024];
/** Too many connections, shutdown, lock wait, deadlock, interrupted, connection killed. */
const TRANSIENT = [1040, 1053, 1205, 1213, 1317, 1927];
/** A shutdown or a kill says nothing of how far the statement got. */
const CUT_OFF = [1053, 1927];
const { LONGLONG, NEWDECIMAL, DECIMAL, JSON: JSON_TYPE } = mysql.Types;

/** Sent as a double or a string, a 64-bit id would be compared as a double and could match its neighbours. */
function bound(value: unknown): unknown {
  const digits = value instanceof RawJson || Number.isSafeInteger(value) ? String(value) : '';
  if (/^-?\d{1,18}$/.test(digits)) return mysql.TypedParameter.BIGINT(BigInt(digits));
  if (value instanceof RawJson) return mysql.TypedParameter.NEWDECIMAL(digits);
  return typeof value === 'object' && value !== null ? stringifyJson(value) : value;
}

function rowOf(values: unknown[], fields: FieldPacket[]): JsonObject {
  return Object.fromEntries(
    fields.map(({ name, columnType, extendedFormat }, at) => {
      const value = values[at];
      if (Buffer.isBuffer(value)) return [name, `\\x${value.toString('hex')}`];
      if (typeof value !== 'string') return [name, value];
      if (columnType === JSON_TYPE || extendedFormat === 'json') return [name, jsonOrText(value)];
      return [name, [LONGLONG, NEWDECIMAL, DECIMAL].includes(columnType!) ? exactNumber(value) : value];
    }),
  );
}

/** Each server runs only the versioned comment that is meant for it. */
function sessionSettings(call: Call): string {
  const ms = serverTimeoutMs(call);
  return (
    `SET SESSION /*M! max_statement_time = ${ms / 1000}, */ /*!50708 max_execution_time = ${ms}, */ ` +
    `innodb_lock_wait_timeout = ${Math.ceil(ms / 1000)}`
  );
}

const isServerError = (error: unknown): error is QueryError => typeof (error as QueryError).sqlState === 'string';

export function openDriver({ dsn, statement, isWrite, connections }: DriverOptions): Driver {
  const options = {
    uri: dsn,
    connectTimeout: CONNECT_TIMEOUT_MS,
    supportBigNumbers: true,
    bigNumberStrings: true,
    dateStrings: true,
    jsonStrings: true,
    flags: ['-LOCAL_FILES'],
  };
  const pool = mysql.createPool({ ...options, connectionLimit: connections });
  /** A procedure may commit part of its work before it fails. */
  const isAtomic = !/\bcall\s/i.test(statement);

  /** MySQL's own time limit covers only SELECT, and a server does not notice that its client has gone. */
  function kill(connection: PoolConnection): void {
    connection.destroy();
    const killer = mysql.createConnection(options).on('error', () => undefined);
    killer.query({ sql: `KILL ${connection.threadId}`, timeout: CONNECT_TIMEOUT_MS }, () => killer.destroy());
  }

  function execute(connection: PoolConnection, params: unknown[], rows: Rows, call: Call): Promise<number | undefined> {
    return new Promise((resolve, reject) => {
      let fields: FieldPacket[] = [];
      let changed: number | undefined;
      // Without a callback, a lost connection is reported to the connection and not to the statement.
      connection.once('error', reject);
      connection
        .execute({ sql: statement, rowsAsArray: true }, params.map(bound) as string[])
        .on('fields', (next: FieldPacket[] | undefined) => (fields = next ?? fields))
        .on('result', (row: unknown[] | ResultSetHeader) => {
          if (!Array.isArray(row)) return void (changed ??= row.affectedRows);
          if (isWrite) changed = (changed ?? 0) + 1;
          if (!rows.add(rowOf(row, fields)) && rows.overflowed && !isWrite) call.stop(rows.tooLarge());
        })
        .on('error', reject)
        .on('end', () => {
          connection.off('error', reject);
          resolve(changed);
        });
    });
  }

  async function transact(
    connection: PoolConnection,
    params: unknown[],
    rows: Rows,
    call: Call,
  ): Promise<number | undefined> {
    const session = connection.promise();
    await session.query(sessionSettings(call) + (isWrite ? '' : `, sql_select_limit = ${rows.maxRows + 1}`));
    // For the session, because a statement such as DROP commits the open transaction first.
    if (!isWrite) await session.query('SET SESSION TRANSACTION READ ONLY');
    await session.query('START TRANSACTION');
    // Some statements commit by themselves, so the outcome is open from here on.
    call.commit();
    const changed = await execute(connection, params, rows, call).catch((error: unknown) => {
      if (isServerError(error) && isAtomic && !CUT_OFF.includes(error.errno!)) call.maybeApplied = false;
      throw error;
    });
    await session.query('COMMIT');
    return changed;
  }

  return {
    async run(params, rows, call) {
      let connection: PoolConnection | undefined;
      try {
        const taken = (connection = (await pool.promise().getConnection()).connection as unknown as PoolConnection);
        if (call.stopped) throw call.stopped;
        call.onStop = () => kill(taken);
        return await transact(taken, params, rows, call);
      } catch (error) {
        call.onStop = undefined;
        // Closing rolls the transaction back.
        connection?.destroy();
        if (!isServerError(error)) throw error;
        if (TIMED_OUT.includes(error.errno!)) call.expire();
        throw failed(`The database answered ${error.errno}: ${error.message}`, TRANSIENT.includes(error.errno!));
      } finally {
        call.onStop = undefined;
        connection?.release();
      }
    },
    close: () => pool.promise().end(),
  };
}
