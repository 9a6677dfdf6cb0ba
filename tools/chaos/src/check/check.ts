import { hasEnded } from '#events';
import { MAX_TOOL_CALLS, partsOf } from '../load/job.js';
import type { Write } from '../stage/service.js';
import type { Case, Evidence, Seen } from './evidence.js';
import { explain } from './explain.js';

export const RULES = ['lost', 'repeated', 'outOfOrder', 'stuck', 'unexplained', 'unapproved', 'overBudget'] as const;
export type Rule = (typeof RULES)[number];

export interface Violation {
  rule: Rule;
  key: string;
  detail: string;
}

export interface Findings {
  violations: Violation[];
  /** How many `manual` records each cause accounts for. */
  manual: Record<string, number>;
}

type Note = (rule: Rule, detail: string) => void;

/** Judges a run that has come to rest. */
export function check({ cases, faults }: Evidence): Findings {
  const findings: Findings = { violations: [], manual: {} };
  const streams = new Map<string, Case[]>();
  for (const [key, one] of cases) {
    const note: Note = (rule, detail) => findings.violations.push({ rule, key, detail });
    checkEndings(one, note);
    checkWrites(one, note);
    for (const record of one.records.filter(({ status }) => status === 'manual')) {
      const cause = explain(record, one.writes, faults);
      if (cause) findings.manual[cause] = (findings.manual[cause] ?? 0) + 1;
      else note('unexplained', `${record.eventId} is manual with ${record.code}, and no fault accounts for it`);
    }
    const { stream } = one.job;
    if (stream) streams.set(stream, [...(streams.get(stream) ?? []), one]);
  }
  for (const stream of streams.values()) findings.violations.push(...checkStream(stream));
  return findings;
}

const applied = ({ writes }: Case): Write[] => writes.filter((write) => write.applied);

/** A person has been asked about this write, or about the one that it waits for. */
function isWithPerson({ records }: Case, part: string): boolean {
  return records.some(
    ({ status, unknown }) =>
      status === 'manual' && (!unknown || unknown.part === part || (unknown.part === 'first' && part === 'second')),
  );
}

function checkEndings(one: Case, note: Note): void {
  const { job, acknowledged, records } = one;
  const unseen = acknowledged.filter((id) => !records.some(({ eventId }) => eventId === id));
  for (const id of unseen) note('lost', `${id} was acknowledged and has no record`);
  const open = records.filter(({ status }) => !hasEnded(status));
  for (const { eventId, status } of open) note('stuck', `${eventId} is still ${status}`);
  if (unseen.length > 0 || open.length > 0) return;

  const endsWell = ({ status, code, output }: Seen): boolean =>
    job.kind === 'budget'
      ? status === 'dead' && code === 'BUDGET_EXCEEDED'
      : status === 'succeeded' && (output === job.key || (job.kind !== 'plain' && job.kind !== 'staged'));
  const originals = records.filter(({ status }) => status !== 'duplicate');
  if (!originals.some(({ isRoot }) => isRoot)) note('lost', 'every copy of it ended as a duplicate');
  for (const record of originals.filter((each) => each.status !== 'manual' && !endsWell(each)))
    note('lost', `${record.eventId} ended as ${record.status} with ${record.code ?? 'the wrong result'}`);
  for (const part of partsOf(job)) {
    if (!applied(one).some((write) => write.part === part) && !isWithPerson(one, part))
      note('lost', `its write "${part}" was never made`);
  }
}

function checkWrites(one: Case, note: Note): void {
  const writes = applied(one);
  const parts = new Set<string>();
  for (const { part, tool, at, after } of writes) {
    if (parts.has(part)) note('repeated', `its write "${part}" was applied again`);
    parts.add(part);
    if (tool === 'guarded' && at < (one.approvedAt ?? Infinity)) note('unapproved', 'it was written without approval');
    if (part === 'second' && !writes.some((first) => first.part === 'first' && first.receipt === after))
      note('outOfOrder', 'its second write does not follow from its first');
  }
  if (one.job.kind === 'budget' && parts.size > MAX_TOOL_CALLS)
    note('overBudget', `${parts.size} writes were made on a budget of ${MAX_TOOL_CALLS} calls`);
}

/** A write of unknown outcome has released its key, and may still land. */
function checkStream(stream: Case[]): Violation[] {
  const known = stream.filter((one) => applied(one).length > 0 && !isWithPerson(one, 'only'));
  known.sort((a, b) => a.job.seq! - b.job.seq!);
  return known.slice(1).flatMap((one, index) => {
    const before = known[index]!;
    if (applied(before)[0]!.receipt < applied(one)[0]!.receipt) return [];
    return { rule: 'outOfOrder', key: one.job.key, detail: `it was written before ${before.job.key}` };
  });
}
