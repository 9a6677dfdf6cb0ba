import { timeOfId } from '#events';
import {
  changeStandings,
  recordEntries,
  type NewEntry,
  saveNegotiations,
  type AwardEnding,
  type NewNegotiation,
  type StandingChange,
} from '#ledger';
import { reflectsOnAgent, withOutcome, type Standing } from '#team';
import { hideInText, Mask } from '#telemetry';
import type { Entry } from './entry.js';
import { entriesFor } from './remember.js';
import type { TransactionContext } from './transaction.js';

/** Stores what was decided and how awards ended together with the flows, so that each counts exactly once. */
export async function saveAwards(
  { sql, settings }: TransactionContext,
  entries: readonly Entry[],
  nowMs: number,
): Promise<void> {
  const decided: NewNegotiation[] = [];
  const ended: AwardEnding[] = [];
  const changes: StandingChange[] = [];
  const remembered: NewEntry[] = [];
  for (const { flow, payload, step } of entries) {
    for (const effect of step.effects) {
      if (effect.kind !== 'decided' && effect.kind !== 'award-ended') continue;
      const masked = new Mask(settings.mask).within(payload);
      const hide = (text: string): string => hideInText(masked, text);
      remembered.push(...entriesFor(flow, effect, nowMs, hide));
      const { id, event } = flow;
      const { run, offer } = effect;
      const { need } = flow.runs[run]!.offer!;
      if (effect.kind === 'decided') {
        const task = {
          id,
          eventId: event.eventId,
          eventType: event.eventType,
          run,
          offer,
          ...need,
          resources: need.resources?.map(hide),
        };
        decided.push({ ...task, acceptedAt: timeOfId(id), decidedAt: nowMs, ...effect.decision });
        const [agent, capability] = [effect.decision.award?.agent, need.capabilities[0]!];
        if (agent) changes.push({ agent, capability, apply: (standings) => standings.takeTurn(agent, capability) });
        continue;
      }
      const { agent, status, runMs, costMicroUsd } = effect;
      ended.push({ id, run, offer, status, runMs });
      if (!reflectsOnAgent(status)) continue;
      const change = (standing: Standing): Standing =>
        withOutcome(standing, status === 'succeeded', runMs, costMicroUsd);
      for (const capability of need.capabilities)
        changes.push({ agent, capability, apply: (standings) => standings.change(agent, capability, change) });
    }
  }
  if (decided.length + ended.length === 0) return;
  await saveNegotiations(sql, decided, ended);
  await recordEntries(sql, remembered);
  await changeStandings(sql, changes, nowMs, settings.team.halfLifeSec);
}
