import pg from 'pg';
import { messageOf, UnavailableError } from '#support';

/** SQLSTATEs after which a connection is of no use: lost, shut down, idle too long, or read-only after a failover. */
const CONNECTION_LOST = /^(08(?!P01)|57P|25P0[34]|25006)/;
/** Out of resources, an I/O error, a timeout, a deadlock or a serialization failure. */
const WORTH_RETRYING = /^(53|58|57014|55P03|40001|40003|40P01)/;

/** The server refused a statement, and would again. */
export class SqlError extends Error {
  override readonly name = 'SqlError';

  constructor(
    /** The SQLSTATE. */
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export function unavailable(cause: unknown): UnavailableError {
  return new UnavailableError('LEDGER_UNAVAILABLE', `The ledger is unavailable: ${messageOf(cause)}`);
}

export function isConnectionLost(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return CONNECTION_LOST.test(error.code ?? '');
  return !(error instanceof TypeError || error instanceof RangeError);
}

export function isTimeout(error: unknown): boolean {
  return error instanceof pg.DatabaseError && (error.code === '55P03' || error.code === '57014');
}

/** The driver's error is left behind, as its details quote rows and parameters. So do messages about bad data. */
export function translate(error: unknown): Error {
  if (isConnectionLost(error)) return unavailable(error);
  if (!(error instanceof pg.DatabaseError)) return error as Error;
  const { code = '', message } = error;
  if (WORTH_RETRYING.test(code)) return unavailable(error);
  return new SqlError(code, code.startsWith('22') ? message.replace(/["«»„].*["«»“]/s, '"…"') : message);
}
