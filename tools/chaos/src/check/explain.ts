import type { Fault } from '../faults/schedule.js';
import { TOOL_TIMEOUT_MS } from '../load/project.js';
import type { Write } from '../stage/service.js';
import type { Seen } from './evidence.js';

/** What a healthy proxy on a busy machine may take to read an answer and record it. */
export const RECORDING_MS = 3000;
/** How far apart two threads may see one moment. */
const TRANSIT_MS = 1000;

const overlaps = ({ from, to = Infinity }: Fault, start: number, end: number): boolean => from <= end && to >= start;
const isCut = ({ action, target }: Fault): boolean => action === 'cut' && target === 'downstream';
/** A kill harms only what is under way at its instant. A drain harms nothing. */
const strikes = (fault: Fault, start: number, end: number): boolean =>
  fault.action === 'kill'
    ? fault.from >= start && fault.from <= end
    : fault.action !== 'drain' && overlaps(fault, start, end);

/** Why nobody could know whether this record's write happened, or undefined if somebody should have. */
export function explain(record: Seen, writes: readonly Write[], faults: readonly Fault[]): string | undefined {
  const { code, unknown, acceptedAt } = record;
  if (code !== 'OUTCOME_UNKNOWN' || !unknown || unknown.tool === 'header') return undefined;
  const write = writes.find(({ part }) => part === unknown.part);
  if (write && write.at <= unknown.at) return explainArrived(write, unknown.at, faults);
  // Only the record says when it was under way.
  const since = unknown.inherited ? acceptedAt : unknown.startedAt;
  const during = faults.filter((fault) => strikes(fault, since, unknown.at));
  const onProxies = during.filter(
    ({ target, victim }) => target === 'tool-proxy' && (write?.replica ?? victim) === victim,
  );
  if (onProxies.some(({ action }) => action === 'pause')) return 'a proxy was paused between intent and sending';
  if (write) return undefined;
  if (unknown.inherited && onProxies.length > 0) return 'a proxy was killed between intent and sending';
  return during.some(isCut) ? 'the connection was cut before it arrived' : undefined;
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
