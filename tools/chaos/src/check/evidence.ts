import type { EventRecord, Status } from '#events';
import type { Fault } from '../faults/schedule.js';
import type { Job, WriteArgs } from '../load/job.js';
import type { Write } from '../stage/service.js';

/** What the checker needs of a record from the API. */
export interface Seen {
  eventId: string;
  /** Sent by the harness, rather than emitted or spawned. */
  isRoot: boolean;
  status: Status;
  acceptedAt: number;
  code?: string;
  /** The call that found an outcome unknown. `inherited` if it sent nothing, and met an earlier sending in the journal. */
  unknown?: { tool: string; part: string; startedAt: number; at: number; inherited: boolean };
  /** What the `plain` agent returned. */
  output?: unknown;
}

/** Everything known about one job, all of it from outside the system. */
export interface Case {
  job: Job;
  /** No copy of it was sent before this. */
  begunAt: number;
  /** The ids that gateways acknowledged. */
  acknowledged: string[];
  /** The downstream's log, in order of arrival. */
  writes: Write[];
  /** Its copies' records, and their descendants'. */
  records: Seen[];
  /** When an approval was first sent. */
  approvedAt?: number;
}

export interface Evidence {
  cases: ReadonlyMap<string, Case>;
  faults: readonly Fault[];
}

export function seenOf({ eventId, parentId, status, acceptedAt, error, runs, timeline }: EventRecord): Seen {
  const span = timeline.findLast(({ kind, error }) => kind === 'tool' && error?.code === 'OUTCOME_UNKNOWN');
  return {
    eventId,
    isRoot: parentId === undefined,
    status,
    acceptedAt,
    code: error?.code,
    unknown: span && {
      tool: span.name,
      part: (span.args as WriteArgs).part,
      startedAt: span.startedAt,
      at: span.endedAt!,
      inherited: span.error!.stage === 'journal',
    },
    output: runs.find(({ agent }) => agent === 'plain')?.output,
  };
}
