import { gateOf, MARK, type GateKind } from '#flows';
import type { Sql } from '#state';
import { RESOLUTIONS, type Figures } from '#telemetry';
import { NOW_MS, rowsOf } from './sql.js';

export interface Report {
  atMs: number;
  figures: Figures;
}

const FIGURES = rowsOf<[number, string, number]>(
  { at: ['bigint', ([at]) => at], series: ['text', ([, series]) => series], value: ['bigint', ([, , value]) => value] },
  2,
);

const MERGES = { sum: 'stats.value + excluded.value', max: 'greatest(stats.value, excluded.value)' };

/** Counts are summed within a step; of a level, the step keeps the highest. Rows are locked in one order. */
export async function storeStats(sql: Sql, reports: readonly Report[], merge: keyof typeof MERGES): Promise<void> {
  const rows = reports.flatMap(({ atMs, figures }) =>
    Object.entries(figures).map(([series, value]): [number, string, number] => [atMs, series, value]),
  );
  if (rows.length === 0) return;
  await sql.query(
    `INSERT INTO stats
     SELECT step, at - at % step, series, ${merge}(value) FROM ${FIGURES.from}, unnest($1::bigint[]) step
     GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
     ON CONFLICT (step_ms, at, series) DO UPDATE SET value = ${MERGES[merge]}`,
    [RESOLUTIONS.map(({ stepMs }) => stepMs), ...FIGURES.parameters(rows)],
  );
}

/** By the start of each step. */
export async function readStats(sql: Sql, stepMs: number, fromMs: number): Promise<Map<number, Figures>> {
  const rows = await sql.query<{ at: number; figures: string }>(
    `SELECT at, json_object_agg(series, value)::text AS figures FROM stats WHERE step_ms = $1 AND at >= $2 GROUP BY at`,
    [stepMs, fromMs],
  );
  return new Map(rows.map(({ at, figures }) => [at, JSON.parse(figures) as Figures]));
}

export async function forgetOldStats(sql: Sql, nowMs: number): Promise<void> {
  for (const { stepMs, keptMs } of RESOLUTIONS)
    await sql.query(`DELETE FROM stats WHERE step_ms = $1 AND at < $2`, [stepMs, nowMs - keptMs - stepMs]);
}

/** Counting stops here, so that a look costs the same however much waits. */
const COUNT_LIMIT = 100_000;
const count = (rows: string): string => `(SELECT count(*) FROM (SELECT FROM ${rows} LIMIT ${COUNT_LIMIT}) counted)`;

export interface Parked {
  dueFlows: number;
  dueCalls: number;
  dead: number;
  manual: number;
  confirmations: number;
}

export async function countParked(sql: Sql): Promise<Parked> {
  const [parked] = await sql.query<Parked>(
    `SELECT ${count(`flows WHERE wake_at <= (SELECT ${NOW_MS})`)} AS "dueFlows",
            ${count(`confirmations WHERE call_due_at <= (SELECT ${NOW_MS})`)} AS "dueCalls",
            ${count(`flows WHERE status = 'dead'`)} AS dead,
            ${count(`flows WHERE status = 'manual'`)} AS manual,
            ${count(`confirmations WHERE state = 'pending'`)} AS confirmations`,
  );
  return parked!;
}

/** For each agent or tool, the flows that wait because it is absent, paused, failing or at its limit. */
export async function countHeld(sql: Sql, kind: GateKind, names: readonly string[]): Promise<number[]> {
  const rows = await sql.query<{ held: number }>(
    `SELECT ${count('marks WHERE mark = given.mark')} AS held
     FROM unnest($1::text[]) WITH ORDINALITY given(mark, n) ORDER BY n`,
    [names.map((name) => MARK.gate + gateOf(kind, name))],
  );
  return rows.map(({ held }) => held);
}
