import type { Lane } from '#flows';
import type { Sql } from '#state';
import { lockNames, rowsOf } from './sql.js';

export interface LaneEntry {
  lane: Lane;
  id: string;
}

const ENTRIES = rowsOf<LaneEntry>({
  lane: ['text', ({ lane }) => lane.key],
  place: ['bigint', ({ lane }) => lane.place],
  event_id: ['text', ({ id }) => id],
});
const LANES = rowsOf<Lane>({ lane: ['text', ({ key }) => key], width: ['bigint', ({ width }) => width] });

/**
 * Takes `leaving` out of their lanes and puts `joining` at the tails, in order, setting each one's `place`.
 * The lock makes a run that joins as the head leaves visible to one of the two, so that it cannot be left waiting.
 */
export async function moveInLanes(
  sql: Sql,
  leaving: readonly LaneEntry[],
  joining: readonly LaneEntry[],
): Promise<void> {
  if (leaving.length + joining.length === 0) return;
  await lockNames(
    sql,
    'lanes',
    [...leaving, ...joining].map(({ lane }) => lane.key),
  );
  if (leaving.length > 0) {
    await sql.query(
      `DELETE FROM lanes USING ${ENTRIES.from} WHERE lanes.lane = given.lane AND lanes.place = given.place`,
      ENTRIES.parameters(leaving),
      'keep-plan',
    );
    for (const { lane } of leaving) lane.place = undefined;
  }
  if (joining.length > 0) {
    const rows = await sql.query<{ place: number }>(
      `INSERT INTO lanes (lane, event_id) SELECT lane, event_id FROM ${ENTRIES.from} ORDER BY n RETURNING place`,
      ENTRIES.parameters(joining),
      'keep-plan',
    );
    rows.sort((a, b) => a.place - b.place).forEach(({ place }, index) => (joining[index]!.lane.place = place));
  }
}

export interface Front {
  lane: string;
  place: number;
  id: string;
}

/** Whose turn it is in each lane. */
export async function frontsOf(sql: Sql, lanes: readonly Lane[]): Promise<Front[]> {
  if (lanes.length === 0) return [];
  return sql.query<Front>(
    `SELECT front.* FROM ${LANES.from}, LATERAL (
       SELECT lane, place, event_id AS id FROM lanes WHERE lanes.lane = given.lane ORDER BY place LIMIT given.width
     ) front`,
    LANES.parameters([...new Map(lanes.map((lane) => [lane.key, lane])).values()]),
    'keep-plan',
  );
}
