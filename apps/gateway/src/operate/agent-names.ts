import type { Project } from '#config';
import type { Beat } from '#flows';

/** Every agent that a route, the settings or a host names. */
export function agentNames({ routes, settings }: Project, hosts: readonly Beat[]): string[] {
  const routed = routes.flatMap(({ targets }) => targets.map(({ agent }) => agent));
  return [...new Set([...routed, ...Object.keys(settings.agents), ...hosts.flatMap(({ agents }) => agents)])].sort();
}
