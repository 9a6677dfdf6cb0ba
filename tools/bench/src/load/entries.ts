import type { NewEntry } from '#ledger';

const KINDS = ['acceptance', 'decision', 'change', 'completion'] as const;
const EVENTS_PER_CHAIN = 5;
const [AGENTS, ACTIONS, TARGETS] = [12, 4, 20_000];

const idOf = (event: number): string => String(event).padStart(28, '0');

/** Of the nth entry. Each agent keeps to one action, and one target in seven is the same. */
export function namesOf(n: number): Record<'agent' | 'action' | 'otherAction' | 'target' | 'eventId', string> {
  const event = Math.floor(n / KINDS.length);
  return {
    agent: `agent-${event % AGENTS}`,
    action: `action-${event % ACTIONS}`,
    otherAction: `action-${(event + 1) % ACTIONS}`,
    target: event % 7 === 0 ? 'busy' : `logs/${(event * 7919) % TARGETS}.log`,
    eventId: `task-${event}`,
  };
}

/** Four entries to an event, five events to a chain, and one event in eleven fails. */
export function entryAt(n: number, at: number): NewEntry {
  const { agent, action, target, eventId } = namesOf(n);
  const event = Math.floor(n / KINDS.length);
  const kind = KINDS[n % KINDS.length]!;
  const fails = kind === 'completion' && event % 11 === 0;
  const depth = event % EVENTS_PER_CHAIN;
  const ancestors = Array.from({ length: depth }, (_, index) => idOf(event - depth + index));
  return {
    key: kind,
    at,
    kind: fails ? 'failure' : kind,
    agent,
    action,
    target,
    reason: fails ? `The disk was full on volume ${event % 3}.` : undefined,
    detail: { bytes: n, runMs: n % 1000 },
    about: { id: idOf(event), event: { eventId }, lineage: { ancestors } },
  };
}
