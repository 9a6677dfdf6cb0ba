import { ownersOf } from './directory.js';
import { latencyOf, type Standing } from './standing.js';
import type { Factors, Member, Need, ResourceState } from './types.js';

const MATCH_UNLESS_PREFERRED = 0.75;
const SHARE_OF_ANOTHERS = 0.5;

export function isCapable({ profile, eventTypes }: Member, { capabilities }: Need, eventType?: string): boolean {
  return (
    capabilities.every((capability) => profile.capabilities?.includes(capability)) &&
    (eventType === undefined || (eventTypes?.includes(eventType) ?? true))
  );
}

/** Full for a task that the agent prefers and usually does in the time expected. */
export function matchOf({ profile }: Member, need: Need, eventType: string, standing: Standing): number {
  const prefers = profile.preferredTasks?.some((task) => task === eventType || need.capabilities.includes(task));
  const latencyMs = latencyOf(standing);
  const pace = need.expectedMs && latencyMs ? Math.min(1, need.expectedMs / latencyMs) : 1;
  return (prefers ? 1 : MATCH_UNLESS_PREFERRED) * pace;
}

/** The task's resources, or where it names none, the agent's own. */
function resourcesAtStake({ profile }: Member, { resources }: Need): readonly string[] {
  return resources?.length ? resources : (profile.ownedResources ?? []);
}

/** The mean share of those resources that is open to the agent. One that belongs to others counts half. */
export function availabilityOf(
  member: Member,
  need: Need,
  members: readonly Member[],
  stateOf: (resource: string) => ResourceState,
): number {
  const shares = resourcesAtStake(member, need).map((resource) => {
    const { free, holders } = stateOf(resource);
    const owners = ownersOf(members, resource);
    // The task will follow the agent's own claim more cheaply than anyone else could.
    const open = holders.length > 0 && holders.every((holder) => holder === member.agent) ? (1 + free) / 2 : free;
    return open * (owners.length === 0 || owners.includes(member.agent) ? 1 : SHARE_OF_ANOTHERS);
  });
  return shares.length === 0 ? 1 : shares.reduce((sum, share) => sum + share) / shares.length;
}

export function willingnessOf({ match, load, success, resources }: Factors, weights: Factors): number {
  return weights.match * match + weights.load * load + weights.success * success + weights.resources * resources;
}

/** The agents that pass the test, or all of them if none does. */
export function preferring<T>(agents: readonly T[], test: (agent: T) => boolean): readonly T[] {
  return agents.some(test) ? agents.filter(test) : agents;
}
