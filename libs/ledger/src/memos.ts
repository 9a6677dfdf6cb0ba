import type { Memo } from '#calls';
import type { Sql } from '#state';
import { rowsOf } from './sql.js';

export interface RunRef {
  id: string;
  runKey: string;
  generation?: number;
}

/** A `link` ties a call to a write with a `keyTemplate`, which is filed under no event. Its value is that write's scope. */
export type StoredMemo = Memo | { key: string; kind: 'link'; value: string };

const LINK = 'link.';

export function linkMemo(callKey: string, scope: string): StoredMemo {
  return { key: LINK + callKey, kind: 'link', value: scope };
}

const MEMOS = rowsOf<{ run: RunRef; memo: StoredMemo }>({
  event_id: ['text', ({ run }) => run.id],
  run_key: ['text', ({ run }) => run.runKey],
  key: ['text', ({ memo }) => memo.key],
  generation: ['bigint', ({ run }) => run.generation ?? 0],
  kind: ['text', ({ memo }) => memo.kind],
  value: ['text', ({ memo }) => memo.value],
});

/** The first value saved under a key stays, until a replay saves another. */
export async function saveMemos(
  sql: Sql,
  saves: readonly { run: RunRef; memos: readonly StoredMemo[] }[],
): Promise<void> {
  const rows = saves.flatMap(({ run, memos }) => memos.map((memo) => ({ run, memo })));
  if (rows.length === 0) return;
  await sql.query(
    `INSERT INTO memos SELECT DISTINCT ON (event_id, run_key, key) ${MEMOS.names} FROM ${MEMOS.from}
     ORDER BY event_id, run_key, key, n
     ON CONFLICT (event_id, run_key, key) DO UPDATE SET generation = excluded.generation, kind = excluded.kind, value = excluded.value
     WHERE excluded.generation > memos.generation`,
    MEMOS.parameters(rows),
  );
}

const RUNS = rowsOf<RunRef & { afterKey: string }>({
  event_id: ['text', ({ id }) => id],
  run_key: ['text', ({ runKey }) => runKey],
  generation: ['bigint', ({ generation }) => generation ?? 0],
  after_key: ['text', ({ afterKey }) => afterKey],
});
const MAX_PAGE_BYTES = 2 ** 20;

export interface RecalledRow extends Omit<Memo, 'kind'> {
  /** The place of its run in the request, from 1. */
  n: number;
  kind: Memo['kind'] | 'write' | 'unknown';
  /** Rows of this run follow which did not fit. */
  /** Set for a write. */
  toolId: string | null;
  more: boolean;
}

/**
 * A page, per run, of what earlier executions saved and wrote. After a replay, failures are tried afresh, and so are
 * reads unless a write rests on them.
 */
export function recall(sql: Sql, runs: readonly (RunRef & { afterKey: string })[]): Promise<RecalledRow[]> {
  const own = `memos.event_id = given.event_id AND memos.run_key = given.run_key`;
  // A linked write that is not done is this run's affair only if this event sent it.
  const writes = `(
    SELECT key, state, result, tool_id FROM effects WHERE scope = given.event_id AND run_key = given.run_key
    UNION ALL
    SELECT substr(memos.key, ${LINK.length + 1}), state, result, tool_id FROM memos JOIN effects ON scope = value
    WHERE ${own} AND kind = 'link' AND (state = 'done' OR effects.event_id = given.event_id)
  ) writes`;
  return sql.query<RecalledRow>(
    `SELECT n, key, kind, value, tool_id AS "toolId", upto < total AS more FROM ${RUNS.from}, LATERAL (
       SELECT *, sum(octet_length(value)) OVER (ORDER BY key) AS upto, sum(octet_length(value)) OVER () AS total FROM (
         SELECT key, kind, value, NULL AS tool_id FROM memos WHERE ${own} AND kind <> 'link'
           AND (generation = given.generation OR kind = 'step'
                OR (kind = 'read' AND EXISTS (SELECT FROM ${writes} WHERE state <> 'failed')))
         UNION ALL
         SELECT key, CASE state WHEN 'done' THEN 'write' ELSE 'unknown' END, coalesce(result, tool_id), tool_id
         FROM ${writes} WHERE state IN ('done', 'unknown', 'sending')
       ) found WHERE key > coalesce(given.after_key, '')
     ) page WHERE upto - octet_length(value) < ${MAX_PAGE_BYTES} ORDER BY n, key`,
    RUNS.parameters(runs),
  );
}
