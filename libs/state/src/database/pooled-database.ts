import type pg from 'pg';
import { deferred, log, messageOf, SetupError, sleep, within } from '#support';
import type { Database, Sql } from '../database-port.js';
import type { Connection } from './connection.js';
import { isConnectionLost, isTimeout, translate, unavailable } from './errors.js';
import type { Source } from './source.js';

const RETRY_MS = 500;
const SETUP_RETRY_MS = 5000;
const DRAIN_MS = 5000;

/** The ledger on either back end: statements, transactions, and getting back in touch. */
export class PooledDatabase implements Database {
  private readonly closing = new AbortController();
  private readonly inFlight = new Set<Promise<unknown>>();
  /** Why no statement may be sent. */
  private refusal: Error | undefined = unavailable('not connected yet');
  private recovering = false;
  private loggedCause?: string;
  private reached = false;
  private readonly firstAttempt = deferred();
  readonly tried = this.firstAttempt.promise;

  constructor(
    private readonly source: Source,
    private readonly onTimeout?: () => void,
  ) {}

  get available(): boolean {
    return this.reached && !this.refusal;
  }

  get unusable(): boolean {
    return this.refusal instanceof SetupError;
  }

  /** Connects and migrates, once. */
  async start(): Promise<void> {
    try {
      await this.source.start();
      if (this.closing.signal.aborted) return;
      this.refusal = undefined;
      this.noteReached();
    } finally {
      this.firstAttempt.resolve();
    }
  }

  /** Keeps trying until the server answers. A SetupError too may be put right while this process runs. */
  async recover(): Promise<void> {
    if (this.recovering) return;
    this.recovering = true;
    while (!this.available && !this.closing.signal.aborted) {
      try {
        await (this.refusal ? this.start() : this.query('SELECT 1'));
      } catch (error) {
        if (this.closing.signal.aborted) break;
        if (this.refusal) this.logAbsence((this.refusal = error as Error));
        await sleep(error instanceof SetupError ? SETUP_RETRY_MS : RETRY_MS, this.closing.signal);
      }
    }
    this.recovering = false;
  }

  query<Row>(statement: string, parameters?: readonly unknown[], plan?: 'keep-plan'): Promise<Row[]> {
    return this.withConnection(async (connection) => (await this.send(connection, statement, parameters, plan)).rows);
  }

  async copy(statement: string, parts: readonly Buffer[]): Promise<void> {
    await this.withConnection((connection) =>
      connection.copy(statement, parts).then(
        () => this.noteReached(),
        (error: unknown) => Promise.reject(this.failureOf(connection, error)),
      ),
    );
  }

  transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return this.withConnection(async (connection) => {
      let ended = false;
      let firstFailure: unknown;
      // pg takes one statement at a time, and the commit must come after all of them.
      let last: Promise<unknown> = Promise.resolve();
      const query = async <Row>(
        statement: string,
        parameters?: readonly unknown[],
        plan?: 'keep-plan',
      ): Promise<Row[]> => {
        if (ended) throw new Error('This transaction has ended.');
        const result = last.then(() => this.send(connection, statement, parameters, plan));
        last = result.catch((error) => (firstFailure ??= error));
        return (await result).rows;
      };
      const end = async (statement: string): Promise<string> => {
        ended = true;
        await last;
        return (await this.send(connection, statement)).command;
      };

      await this.send(connection, 'BEGIN ISOLATION LEVEL READ COMMITTED');
      let value: T;
      try {
        value = await work({ query });
      } catch (error) {
        await end('ROLLBACK').catch(() => connection.cut('the rollback failed'));
        throw error;
      }
      // After a failure that `work` caught, the server answers COMMIT by rolling back.
      if ((await end('COMMIT')) !== 'COMMIT') throw firstFailure;
      return value;
    });
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.refusal = unavailable('it was closed');
    if (this.reached) await within(DRAIN_MS, Promise.allSettled(this.inFlight));
    await this.source.close();
  }

  private async withConnection<T>(use: (connection: Connection) => Promise<T>): Promise<T> {
    if (this.refusal) throw this.refusal;
    const done = this.source.borrow().then(
      ({ connection, release }) => use(connection).finally(release),
      (error) => Promise.reject(this.noteLost(unavailable(error))),
    );
    this.inFlight.add(done);
    return done.finally(() => this.inFlight.delete(done));
  }

  private async send(
    connection: Connection,
    statement: string,
    parameters?: readonly unknown[],
    plan?: 'keep-plan',
  ): Promise<pg.QueryResult> {
    try {
      const query = plan ? await connection.prepared(statement) : statement;
      const result = (await connection.query(query, parameters)) as pg.QueryResult | pg.QueryResult[];
      this.noteReached();
      return Array.isArray(result) ? result.at(-1)! : result;
    } catch (error) {
      throw this.failureOf(connection, error);
    }
  }

  private failureOf(connection: Connection, error: unknown): Error {
    if (isConnectionLost(error)) {
      connection.cut(messageOf(error));
      return this.noteLost(translate(error));
    }
    this.noteReached();
    if (isTimeout(error)) this.onTimeout?.();
    return translate(error);
  }

  private noteReached(): void {
    this.reached = true;
    if (this.loggedCause !== undefined) log.info('The ledger is available');
    this.loggedCause = undefined;
  }

  private noteLost(error: Error): Error {
    if (this.available) this.logAbsence(error);
    this.reached = false;
    void this.recover();
    return error;
  }

  private logAbsence(error: Error): void {
    if (error.message !== this.loggedCause) log[error instanceof SetupError ? 'error' : 'warn'](error.message);
    this.loggedCause = error.message;
  }
}
