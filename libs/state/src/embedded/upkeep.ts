import type { PGlite } from '@electric-sql/pglite';

/** Bounds the log on disk, and the replay after a crash. */
const CHECKPOINT_BYTES = 64 * 2 ** 20;

const WAL = `
  SELECT pg_current_wal_insert_lsn()::text AS position, (pg_current_wal_insert_lsn() - redo_lsn)::float8 AS bytes,
    pg_stat_force_next_flush()
  FROM pg_control_checkpoint()`;

/** Much as autovacuum chooses: by dead rows, by the age that leads to wraparound, and by stale statistics. */
const CHORES = `
  SELECT CASE WHEN vacuum THEN 'VACUUM (TRUNCATE false, ANALYZE ' || stale || ') ' ELSE 'ANALYZE ' END || name AS chore
  FROM (
    SELECT oid::regclass::text AS name,
      pg_stat_get_dead_tuples(oid) > 1000 + 0.2 * reltuples OR age(relfrozenxid) > 200000000 AS vacuum,
      relkind = 'r' AND oid <> 'pg_statistic'::regclass
        AND pg_stat_get_mod_since_analyze(oid) > 1000 + greatest(reltuples, 0) AS stale
    FROM pg_class WHERE relkind IN ('r', 't')
  ) tables
  WHERE vacuum OR stale`;

/** The work of the checkpointer and of autovacuum, neither of which runs in single-user mode. */
export class Upkeep {
  private position = '';

  constructor(private readonly pglite: PGlite) {}

  /** Call it only between transactions. */
  async run(): Promise<void> {
    const [wal] = (await this.pglite.query<{ position: string; bytes: number }>(WAL)).rows;
    if (wal!.position === this.position) return;
    this.position = wal!.position;
    for (const { chore } of (await this.pglite.query<{ chore: string }>(CHORES)).rows) await this.pglite.exec(chore);
    if (wal!.bytes > CHECKPOINT_BYTES) await this.pglite.exec('CHECKPOINT');
  }
}
