import { agentsOf, checkChange, ConfigError, type Problem, type Project } from '#config';
import type { Ledger } from '#ledger';
import type { Platform } from '#platform';
import type { RouteFollower } from './route-follower.js';
import { watchProject } from './watch.js';

/** Keeps a process in step with its files and, if it routes or serves the API, with the ledger's routes. */
export async function followChanges(
  platform: Platform,
  ledger: Ledger | undefined,
  tiers: readonly string[],
  onClose: (close: () => Promise<unknown>) => void,
): Promise<RouteFollower | undefined> {
  const problemsOf = (project: Project, agents: string[]): Problem[] =>
    checkChange(project, platform.executors, agents).errors;
  const trusting = (project: Project): Problem[] => problemsOf(project, agentsOf(project.routes));
  if (!ledger || !(tiers.includes('gateway') || tiers.includes('router'))) {
    // It routes nothing, so the files' routes will do.
    platform.onReload(({ routes }) => (platform.routes = routes));
    onClose(watchProject(platform, trusting));
    return undefined;
  }

  // At a start the hosts may not be up yet, and each checks the agents' names by itself.
  const problems = trusting(platform.project);
  if (problems.length > 0) throw new ConfigError(problems);
  const [{ liveHosts }, { RouteFollower }] = await Promise.all([import('#ledger'), import('./route-follower.js')]);
  const follower = new RouteFollower(platform, ledger, tiers);
  onClose(() => follower.stop());
  onClose(
    watchProject(platform, async (project) => {
      const hosts = await liveHosts(ledger.db, platform.settings.leaseMs).catch(() => []);
      return problemsOf(project, platform.agentNames(hosts));
    }),
  );
  return follower;
}
