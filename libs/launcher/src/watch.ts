import { ConfigError, currentStamp, reloadProject, type Problem, type Project } from '#config';
import type { Platform } from '#platform';
import { log, Loop, untilTick } from '#support';

const LOOK_EVERY_MS = 500;
/** A file that is still being written may be valid and yet lack its end. */
const SETTLE_MS = 100;
/** What was refused may come right by itself, as when a new agent's host starts. */
const RECHECK_MS = 5000;

/**
 * Reloads the project when its files change, and returns the way to stop. It polls, because notifications miss a
 * link's target and do not cross network or container mounts.
 */
export function watchProject(
  platform: Platform,
  problemsOf: (project: Project) => Problem[] | Promise<Problem[]>,
): () => Promise<void> {
  let seen = platform.project.stamp;
  let handled = seen;
  let recheckAt = Infinity;

  async function reload(stamp: string): Promise<void> {
    recheckAt = Infinity;
    const { project, needRestart } = await reloadProject(platform.project);
    const problems = await problemsOf(project);
    if (currentStamp(project) !== stamp) return;
    if (problems.length > 0) {
      recheckAt = performance.now() + RECHECK_MS;
      throw new ConfigError(problems);
    }
    log.info('Reloaded the project files');
    if (needRestart.length > 0) log.warn(`These settings take effect only after a restart: ${needRestart.join(', ')}`);
    platform.reload(project);
  }

  const loop = new Loop('reload the project files', async () => {
    const [before, stamp] = [seen, currentStamp(platform.project)];
    seen = stamp;
    if (stamp !== before) return SETTLE_MS;
    if (stamp === handled && performance.now() < recheckAt) return untilTick(LOOK_EVERY_MS);
    try {
      await reload(stamp);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      if (stamp !== handled)
        log.error(`The changed files are not valid, so the old ones stay in force:\n${error.message}`);
    }
    handled = stamp;
    return LOOK_EVERY_MS;
  });
  loop.start();
  return () => loop.stop();
}
