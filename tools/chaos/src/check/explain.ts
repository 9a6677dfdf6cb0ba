import type { Fault } from '../faults/schedule.js';
import { TOOL_TIMEOUT_MS } from '../load/project.js';
import type { Write } from '../stage/service.js';
import type { Seen } from './evidence.js';

/** What a healthy proxy on a busy machine may take to read an answer and record it. */
export const RECORDING_MS = 3000;
/** An answer that left this long before a link was cut has passed it. */
const TRANSIT_MS = 500;

const overlaps = ({ from, to = Infinity }: Fault, start: number, end: number): boolean => from <= end && to >= start;
const isCut = ({ action, target }: Fault): boolean => action === 'cut' && target === 'downstream';
/** A kill or a cut harms only what is under way at its instant. A drain harms nothing. */
const strikes = (fault: Fault, start: number, end: number): boolean =>
  fault.action === 'pause'
    ? overlaps(fault, start, end)
    : fault.action !== 'drain' && fault.from >= start && fault.from <= end;

/** Why nobody could know whether this record's write happened, or undefined if somebody should have. */
export function explain(record: Seen, writes: readonly Write[], faults: readonly Fault[]): string | undefined {
  const { code, unknown, acceptedAt } = record;
  if (code !== 'OUTCOME_UNKNOWN' || !unknown || unknown.tool === 'header') return undefined;
  const write = writes.find(({ part }) => part === unknown.part);
  if (write && write.at <= unknown.at) return explainArrived(write, unknown.at, faults);
  if (write) {
    const held = faults.some(
      (fault) => fault.action === 'pause' && fault.victim === write.replica && overlaps(fault, acceptedAt, unknown.at),
    );
    return held ? 'its proxy was paused before sending' : undefined;
  }
  // It never arrived, so only the record says when it was under way.
  const during = faults.filter((fault) => fault.from <= unknown.at);
  if (during.some((fault) => fault.target === 'tool-proxy' && strikes(fault, acceptedAt, unknown.at)))
    return 'a proxy was lost between intent and sending';
  if (during.some((fault) => isCut(fault) && overlaps(fault, unknown.at - TOOL_TIMEOUT_MS, unknown.at)))
    return 'the connection was cut before it arrived';
  return undefined;
}

function explainArrived(write: Write, foundAt: number, faults: readonly Fault[]): string | undefined {
  const { at, answeredAt, trouble, replica } = write;
  if (trouble && answeredAt === undefined) return 'the downstream did not answer it in time';
  const answered = answeredAt ?? at;
  if (faults.some((fault) => isCut(fault) && strikes(fault, at - TRANSIT_MS, answered + TRANSIT_MS)))
    return 'the connection was cut under it';

  // Its result is at risk until the ledger has it.
  let recordedBy = answered + RECORDING_MS;
  for (const fault of faults) {
    if (fault.target === 'postgres' && overlaps(fault, at, recordedBy))
      recordedBy = Math.max(recordedBy, (fault.to ?? Infinity) + RECORDING_MS);
  }
  const end = Math.min(recordedBy, foundAt);
  if (faults.some((fault) => fault.victim === replica && strikes(fault, at - TRANSIT_MS, end)))
    return 'its proxy was lost before recording the result';
  // Its intent lapses no sooner than the tool's timeout, and another execution may then look first.
  const lapsedAt = at + TOOL_TIMEOUT_MS;
  return recordedBy > answered + RECORDING_MS &&
    foundAt >= lapsedAt &&
    recordedBy >= lapsedAt &&
    foundAt <= recordedBy + RECORDING_MS
    ? 'the ledger was away until its intent had lapsed'
    : undefined;
}
