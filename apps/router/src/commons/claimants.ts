import { ownsAny, vouchedAncestors, type ResourceNeed } from '#commons';
import { rootCorrelationOf, subjectOf, type Flow, type Run } from '#flows';
import { digest } from '#json';
import { correlatedEvents, readMembers, type NewClaim } from '#ledger';
import type { TransactionContext } from '../parked/transaction.js';

/** A run's claim, as its flow has it. */
export interface Claimant {
  claimId: string;
  flow: Flow;
  run: Run;
  key: string;
  /** Set while it waits. */
  needs?: ResourceNeed[];
}

/** The claims that a flow waits for or holds. */
export function claimantsOf(flow: Flow): Claimant[] {
  return flow.runs.flatMap((run, index) => {
    const claimant = (key: string, needs?: ResourceNeed[]): Claimant[] => [
      { claimId: `${flow.id}.${index}.${digest(key)}`, flow, run, key, needs },
    ];
    return [
      ...(run.waits ?? []).flatMap((wait) => (wait.kind === 'claim' ? claimant(wait.key, wait.needs) : [])),
      ...(run.answers ?? []).flatMap(({ key, claim }) => (claim?.token ? claimant(key) : [])),
    ];
  });
}

/** Works out each new claim's standing, from what the platform has recorded and from nothing that its executor says. */
export async function vouchFor(
  { sql, settings }: TransactionContext,
  claimants: readonly Claimant[],
): Promise<NewClaim[]> {
  if (claimants.length === 0) return [];
  const members = await readMembers(sql, settings.leaseMs);
  const conversing = claimants.filter(({ flow }) => rootCorrelationOf(flow) !== undefined);
  const correlated = await correlatedEvents(
    sql,
    conversing.map(({ flow }) => ({
      correlationId: rootCorrelationOf(flow)!,
      beforeId: flow.lineage?.ancestors[0] ?? flow.id,
    })),
  );
  const earlier = new Map(conversing.map(({ claimId }, index) => [claimId, correlated[index]!]));
  return claimants.map(({ claimId, flow, run, needs = [] }) => {
    const { id, event, lineage } = flow;
    const { agent } = run;
    return {
      claimId,
      agent,
      eventId: event.eventId,
      needs,
      chain: [...(earlier.get(claimId) ?? []), ...vouchedAncestors(agent, lineage)],
      owner: ownsAny(members.find((member) => member.agent === agent)?.profile.ownedResources ?? [], needs),
      id,
      run: flow.runs.indexOf(run),
      subject: subjectOf(flow),
      ancestors: lineage?.ancestors ?? [],
      awaitedBy: lineage?.spawn ? lineage.ancestors : [],
    };
  });
}
