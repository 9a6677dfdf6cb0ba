import { awaitingAncestors, ownsAny, vouchedAncestors, type ResourceNeed } from '#commons';
import { rootCorrelationOf, subjectOf, type Run, type Snapshot } from '#flows';
import { digest } from '#json';
import { correlatedEvents, readMembers, type NewClaim } from '#ledger';
import { hideInText, Mask } from '#telemetry';
import type { TransactionContext } from '../parked/transaction.js';

/** A run's claim, as its flow has it. */
export interface Claimant extends Snapshot {
  claimId: string;
  run: Run;
  key: string;
  /** Set while it waits. */
  needs?: ResourceNeed[];
}

/** The claims that a flow waits for or holds. */
export function claimantsOf({ flow, payload }: Snapshot): Claimant[] {
  return flow.runs.flatMap((run, index) => {
    const claimant = (key: string, needs?: ResourceNeed[]): Claimant[] => [
      { claimId: `${flow.id}.${index}.${digest(key)}`, flow, payload, run, key, needs },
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
  const mask = new Mask(settings.mask);
  return claimants.map(({ claimId, flow, payload, run, needs = [] }) => {
    const { id, event, lineage } = flow;
    const { agent } = run;
    const hide = mask.within(payload);
    return {
      claimId,
      agent,
      eventId: event.eventId,
      needs,
      shown: mask.isOn ? needs.map(({ resource }) => hideInText(hide, resource)) : undefined,
      chain: [...(earlier.get(claimId) ?? []), ...vouchedAncestors(agent, lineage)],
      owner: ownsAny(members.find((member) => member.agent === agent)?.profile.ownedResources ?? [], needs),
      id,
      run: flow.runs.indexOf(run),
      subject: subjectOf(flow),
      ancestors: lineage?.ancestors ?? [],
      awaitedBy: lineage?.spawn ? awaitingAncestors(lineage.ancestors, lineage.budget?.spawnDepth.used) : [],
    };
  });
}
