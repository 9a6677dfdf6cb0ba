/** What the platform, and no executor, has written of where an event came from. */
export interface Descent {
  /** The root first. */
  ancestors: readonly string[];
  /** For each ancestor, the agent that went on from it to the next event. */
  agents?: readonly string[];
  /** Set where it follows from one of the platform's own events. */
  platform?: readonly string[];
}

/** The most earlier events of one conversation that count. */
export const MAX_CORRELATED = 32;

/**
 * The ancestors that count for an agent's claim. They end where that agent first had a hand in them, so nothing that it
 * sets going can lengthen its own chain, and each other agent adds one, so a loop adds nothing to anyone's.
 */
export function vouchedAncestors(agent: string, descent: Descent | undefined): string[] {
  // An agent can bring about a platform event at will, by failing or by claiming.
  if (!descent || descent.platform?.length) return [];
  const { ancestors, agents = [] } = descent;
  const others = agents.includes(agent) ? agents.slice(0, agents.indexOf(agent)) : agents;
  return [...new Set(others)].map((other) => ancestors[others.indexOf(other)]!);
}
