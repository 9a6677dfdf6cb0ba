import { checkProject, type ExecutorInfo } from './check.js';
import type { Project } from './project.js';

/** `checkProject` for a process that hosts only some of the agents, and has no more than the names of the others. */
export function checkChange(
  project: Project,
  executors: readonly ExecutorInfo[],
  isHostedElsewhere: (agent: string) => boolean,
): ReturnType<typeof checkProject> {
  const agents = Object.assign(Object.create(null) as Project['settings']['agents'], project.settings.agents);
  const named = [...Object.keys(agents), ...project.routes.flatMap(({ targets }) => targets.map(({ agent }) => agent))];
  for (const name of named.filter(isHostedElsewhere)) agents[name] = { ...agents[name], remote: true };
  return checkProject({ ...project, settings: { ...project.settings, agents } }, executors);
}
