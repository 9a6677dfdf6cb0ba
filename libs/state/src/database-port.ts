import type { ConnectionOptions } from 'node:tls';
import type { MigrationInterface } from 'typeorm';

export interface Sql {
  /**
   * The statement's rows, also for UPDATE and DELETE with RETURNING. `bigint` columns arrive as numbers. Rejects with
   * an UnavailableError when trying again is right: a lost connection, a timeout, a deadlock.
   * `keep-plan` is for a frequent statement of fixed text whose best plan does not depend on its parameters.
   */
  query<Row = Record<string, unknown>>(
    statement: string,
    parameters?: readonly unknown[],
    plan?: 'keep-plan',
  ): Promise<Row[]>;
}

/** The ledger's SQL connection. Names resolve in the namespace's schema, and a commit is on disk when it resolves. */
export interface Database extends Sql {
  /** Connected and migrated, and the last statement reached the server. Recovers by itself. */
  readonly available: boolean;

  /** The server answers, but this release cannot use it, as when a later one has migrated it. Waiting will not help. */
  readonly unusable: boolean;

  /** Resolves once the first attempt to connect has ended. Until then, not being available says nothing. */
  readonly tried: Promise<void>;

  /** Read committed. Inside, use only `sql`: the embedded ledger has one connection, so any other query deadlocks. */
  transaction<T>(work: (sql: Sql) => Promise<T>): Promise<T>;

  /** Runs a `COPY … FROM STDIN` on these bytes. It stores all or nothing, and fails as `query` does. */
  copy(statement: string, parts: readonly Buffer[]): Promise<void>;

  close(): Promise<void>;
}

export type DatabaseOptions = { migrations: (new () => MigrationInterface)[] } & (
  { kind: 'postgres'; url: string; tls?: ConnectionOptions; namespace: string } | { kind: 'embedded'; dir: string }
);
