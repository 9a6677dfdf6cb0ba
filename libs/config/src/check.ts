import { relative, resolve } from 'node:path';
import type { Profile } from '#team';
import { capabilityWarnings, sampleProblems, shadowWarnings, targetProblems } from './check-routes.js';
import { declaredTool, toolNames } from './declared-tool.js';
import { repeats } from './entries.js';
import { formatPath, type Problem } from './problem.js';
import type { Project } from './project.js';
import { shapeFindings } from './shape/validate.js';
import { didYouMean } from './suggest.js';
import { ProfileConfig } from './team-shapes.js';

export interface ExecutorInfo {
  name: string;
  file: string;
  supportedEventTypes?: readonly string[];
  tools?: readonly string[];
  concurrency?: number;
  profile?: Profile;
  hasBidHook?: true;
}

const fileOf = ({ dir }: Project, { file }: ExecutorInfo): string => relative(dir, resolve(dir, file));

function toolProblemsOf(project: Project, executor: ExecutorInfo): Problem[] {
  return (executor.tools ?? []).flatMap((toolId) => {
    const tool = declaredTool(project.tools, toolId);
    const uses = `${fileOf(project, executor)}: agent "${executor.name}" uses`;
    if (!tool)
      return { message: `${uses} the unknown tool "${toolId}"${didYouMean(toolId, toolNames(project.tools))}` };
    if (!tool.agents || tool.agents.includes(executor.name)) return [];
    return { message: `${uses} the tool "${toolId}", whose "agents" list leaves it out` };
  });
}

function profileProblems(project: Project, executor: ExecutorInfo): Problem[] {
  if (executor.profile === undefined) return [];
  return shapeFindings(ProfileConfig, executor.profile).map(({ path, message }) => ({
    message: `${fileOf(project, executor)}: agent "${executor.name}": ${formatPath(['profile', ...path])}: ${message}`,
  }));
}

function reservationProblems(project: Project, executors: ReadonlyMap<string, ExecutorInfo>): Problem[] {
  return Object.entries(project.settings.agents).flatMap(([name, agent]) => {
    const concurrency = agent.concurrency ?? executors.get(name)?.concurrency ?? Infinity;
    if (!agent.reservedHigh || agent.reservedHigh < concurrency) return [];
    return {
      place: project.placeOf(agent, ['reservedHigh']),
      message: `must be less than the agent's concurrency of ${concurrency}, or only high-priority events could run`,
    };
  });
}

function unusedSettings(project: Project, executors: ReadonlyMap<string, ExecutorInfo>): Problem[] {
  return Object.entries(project.settings.agents)
    .filter(([name, agent]) => !agent.remote && !executors.has(name))
    .map(([name, agent]) => ({
      place: project.placeOf(agent),
      message: `no executor is named "${name}", and it is not "remote"${didYouMean(name, executors.keys())}`,
    }));
}

/** Checks that a project's routes, tools and executors fit together. */
export function checkProject(
  project: Project,
  executors: readonly ExecutorInfo[],
): { errors: Problem[]; warnings: Problem[] } {
  const byName = new Map(executors.toReversed().map((executor) => [executor.name, executor]));
  return {
    errors: [
      ...repeats(executors, ({ name }) => name).map(({ name, first, again }) => ({
        message: `${fileOf(project, again)}: agent "${name}" is already defined in ${fileOf(project, first)}`,
      })),
      ...executors.flatMap((executor) => toolProblemsOf(project, executor)),
      ...executors.flatMap((executor) => profileProblems(project, executor)),
      ...reservationProblems(project, byName),
      ...targetProblems(project, byName),
      ...sampleProblems(project),
    ],
    warnings: [
      ...shadowWarnings(project),
      ...unusedSettings(project, byName),
      ...capabilityWarnings(project, executors),
    ],
  };
}
