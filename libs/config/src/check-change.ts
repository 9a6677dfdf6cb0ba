import { sampleProblems, shadowWarnings, targetProblems } from './check-routes.js';
import { checkProject, type ExecutorInfo } from './check.js';
import { formatPath, type Path, type Place, type Problem } from './problem.js';
import type { Project } from './project.js';
import type { RouteConfig } from './route-shapes.js';

export const agentsOf = (routes: readonly RouteConfig[]): string[] =>
  routes.flatMap(({ targets }) => targets.flatMap(({ agent }) => agent ?? []));

function withRemote(project: Project, names: Iterable<string>): Project {
  const agents = Object.assign(Object.create(null) as Project['settings']['agents'], project.settings.agents);
  for (const name of names) agents[name] = { ...agents[name], remote: true };
  return { ...project, settings: { ...project.settings, agents } };
}

/** `checkProject` for a process that hosts only some of the agents, and has no more than the names of the others. */
export function checkChange(
  project: Project,
  executors: readonly ExecutorInfo[],
  otherAgents: Iterable<string>,
): ReturnType<typeof checkProject> {
  return checkProject(withRemote(project, otherAgents), executors);
}

/** The same for routes that came from no file. Each message starts with its path. */
export function checkRoutes(
  routes: RouteConfig[],
  running: Project,
  executors: readonly ExecutorInfo[],
  otherAgents: Iterable<string>,
): { errors: string[]; warnings: string[] } {
  const paths = new Map<object, Path>();
  for (const [at, route] of routes.entries()) {
    paths.set(route, ['routes', at]);
    for (const key of ['targets', 'samples'] as const)
      route[key]?.forEach((item, index) => paths.set(item, ['routes', at, key, index]));
  }
  const placeOf = (value: object, path: Path = []): Place => ({
    ...running.placeOf(value),
    path: formatPath([...paths.get(value)!, ...path]),
  });
  const project = withRemote({ ...running, routes, placeOf }, otherAgents);
  const byName = new Map(executors.map((executor) => [executor.name, executor]));
  const worded = (problems: Problem[]): string[] => problems.map(({ place, message }) => `${place!.path}: ${message}`);
  return {
    errors: worded([...targetProblems(project, byName), ...sampleProblems(project)]),
    warnings: worded(shadowWarnings(project)),
  };
}
