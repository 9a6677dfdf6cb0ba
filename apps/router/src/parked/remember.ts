import { pathOf } from '#commons';
import type { Effect, Flow } from '#flows';
import type { NewEntry } from '#ledger';
import { reflectsOnAgent } from '#team';

type AwardEffect = Extract<Effect, { kind: 'decided' | 'award-ended' }>;
type Hide = (text: string) => string;
type Said = Pick<NewEntry, 'kind' | 'agent' | 'target' | 'reason' | 'detail'>;

/** What the team's memory is told of a decision or of an award's end. The action is the task's first capability. */
export function entriesFor(flow: Flow, effect: AwardEffect, at: number, hide: Hide): NewEntry[] {
  const { capabilities, resources = [] } = flow.runs[effect.run]!.offer!.need;
  const targets = resources.length > 0 ? [...new Set(resources.map(pathOf))] : [undefined];
  return saidOf(effect, targets, hide).map((said, index) => ({
    ...said,
    shown: { target: said.target && hide(said.target) },
    key: `${effect.kind}.${effect.run}.${effect.offer}.${index}`,
    at,
    about: flow,
    action: capabilities[0]!,
  }));
}

function saidOf(effect: AwardEffect, targets: readonly (string | undefined)[], hide: Hide): Said[] {
  const ofEachTarget = (said: Said): Said[] => targets.map((target) => ({ ...said, target }));
  if (effect.kind === 'decided') {
    const { award, round, bids } = effect.decision;
    const detail = { round, bids: bids.map(({ agent, answer, willingness }) => ({ agent, answer, willingness })) };
    const decision: Said = { kind: 'decision', agent: award?.agent ?? '', target: targets[0], detail };
    if (!award) return [{ ...decision, reason: 'not awarded' }];
    return [
      { ...decision, reason: `awarded: ${award.why}` },
      ...ofEachTarget({ kind: 'acceptance', agent: award.agent }),
    ];
  }
  const { agent, status, error, runMs, changes = [] } = effect;
  if (!reflectsOnAgent(status)) return [];
  if (status !== 'succeeded') {
    const reason = error ? `${error.code}: ${hide(error.message)}` : 'Its host or thread was lost.';
    return ofEachTarget({ kind: 'failure', agent, reason });
  }
  return [
    ...changes.map(({ resource, change }): Said => ({
      kind: 'change',
      agent,
      target: pathOf(resource),
      reason: hide(change),
    })),
    ...ofEachTarget({ kind: 'completion', agent, detail: { runMs } }),
  ];
}
