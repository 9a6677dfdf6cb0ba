import { agentsOf, checkProject, ConfigError, didYouMean, formatProblem, type Project } from '#config';
import { inlineRunner, ThreadPool, type HostedAgent } from '#host';
import { executorsIn, infoOf } from '#runtime';
import type { AgentExecutor } from '#sdk';
import { log, messageOf, SetupError } from '#support';
import { hiddenVariables } from './hidden-variables.js';

export function loadExecutors(project: Project, env: NodeJS.ProcessEnv): Promise<ThreadPool> {
  const hidden = new Set(hiddenVariables(project));
  return ThreadPool.load(project, Object.fromEntries(Object.entries(env).filter(([name]) => !hidden.has(name))));
}

export interface AgentChoice {
  /** Objects of the calling program, hosted beside the project's files. */
  registered?: readonly AgentExecutor[];
  /** Host only the registered ones; the routes' other agents are somebody else's. */
  registeredOnly?: boolean;
  /** Host only these. */
  names?: readonly string[];
}

/** Loads the executors that this process is to host, and checks the project against them. */
export async function loadAgents(
  project: Project,
  env: NodeJS.ProcessEnv,
  { registered = [], registeredOnly, names }: AgentChoice,
): Promise<HostedAgent[]> {
  try {
    executorsIn(registered);
  } catch (error) {
    throw new SetupError(`registerExecutor: ${messageOf(error)}`);
  }
  const pool = await loadExecutors(registeredOnly ? { ...project, executorFiles: [] } : project, env);
  const inline = inlineRunner(registered);
  const agents: HostedAgent[] = [
    ...pool.executors.map((info) => ({ info, runner: pool })),
    ...registered.map((executor) => ({ info: infoOf(executor, 'registerExecutor()'), runner: inline })),
  ];
  const known = agents.map(({ info }) => info.name);
  const { errors, warnings } = checkProject(
    registeredOnly ? withOthersRemote(project, known) : project,
    agents.map(({ info }) => info),
  );
  for (const name of names?.filter((wanted) => !known.includes(wanted)) ?? []) {
    errors.push({ message: `--agents: no executor is named "${name}"${didYouMean(name, known)}` });
  }
  for (const warning of warnings) log.warn(formatProblem(warning));
  if (errors.length === 0) return agents.filter(({ info }) => names?.includes(info.name) ?? true);
  await pool.close();
  throw new ConfigError(errors);
}

function withOthersRemote(project: Project, hosted: readonly string[]): Project {
  const others = agentsOf(project.routes).filter((agent) => !hosted.includes(agent));
  const agents = Object.assign(Object.create(null) as Project['settings']['agents'], project.settings.agents);
  for (const name of others) agents[name] = { ...agents[name], remote: true };
  return { ...project, settings: { ...project.settings, agents } };
}
