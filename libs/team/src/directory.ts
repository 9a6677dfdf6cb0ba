import { covers, pathOf } from '#commons';
import { trackRecordOf, type Standings } from './standing.js';
import type { Card, DirectoryQuery, Member, Presence, Profile, ResourceState } from './types.js';

const CARD_LIFE_MS = 60_000;

/** `heard` is oldest first. An agent with no live host is still a member, as its last host described it. */
export function membersOf(heard: readonly { presence: Presence; live: boolean }[]): Member[] {
  const members = new Map<string, Member>();
  for (const { presence, live } of heard) {
    const { inbox, ...described } = presence;
    const { inboxes = [], concurrency = 0, running = 0 } = members.get(presence.agent) ?? {};
    if (live) {
      members.set(presence.agent, {
        ...described,
        inboxes: [...inboxes, inbox],
        concurrency: concurrency + presence.concurrency,
        running: running + presence.running,
      });
    } else if (inboxes.length === 0) members.set(presence.agent, { ...described, inboxes, concurrency: 0, running: 0 });
  }
  return [...members.values()].sort((a, b) => (a.agent < b.agent ? -1 : 1));
}

/** It owns the path or one above it. */
function owns({ ownedResources = [] }: Profile, resource: string): boolean {
  return ownedResources.some((owned) => covers(pathOf(owned), pathOf(resource)));
}

export function ownersOf(members: readonly Member[], resource: string): string[] {
  return members.filter(({ profile }) => owns(profile, resource)).map(({ agent }) => agent);
}

/** All of a query but `hasRoom`, which a profile cannot answer. */
export function isListedUnder(
  name: string,
  profile: Profile,
  { agent, role, capability, resource }: DirectoryQuery,
): boolean {
  return (
    (agent === undefined || name === agent) &&
    (role === undefined || profile.role === role) &&
    (capability === undefined || (profile.capabilities ?? []).includes(capability)) &&
    (resource === undefined || owns(profile, resource))
  );
}

export interface CardFacts {
  nowMs: number;
  paused: boolean;
  /** Its open awards. */
  awards: number;
  standings: Standings;
  stateOf(resource: string): ResourceState;
}

export function cardOf(member: Member, facts: CardFacts): Omit<Card, 'signature'> {
  const { agent, profile, tools = [], concurrency, running, inboxes } = member;
  const { role, capabilities = [], ownedResources = [], preferredTasks = [] } = profile;
  const status = facts.paused ? 'paused' : inboxes.length > 0 ? 'up' : 'absent';
  const load = running + facts.awards;
  return {
    agent,
    ...(role !== undefined && { role }),
    capabilities,
    ownedResources,
    preferredTasks,
    tools,
    status,
    concurrency,
    load,
    room: status === 'up' ? Math.max(0, concurrency - load) : 0,
    freeResources: ownedResources.filter((resource) => facts.stateOf(resource).holders.length === 0),
    record: Object.fromEntries(capabilities.map((name) => [name, trackRecordOf(facts.standings.of(agent, name))])),
    issuedAt: facts.nowMs,
    expiresAt: facts.nowMs + CARD_LIFE_MS,
  };
}
