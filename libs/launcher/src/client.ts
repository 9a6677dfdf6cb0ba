import { statSync } from 'node:fs';
import { loadProject, readEnvironment } from '#config';
import type { AgentExecutor, ReachClientOptions } from '#sdk';
import { hiddenVariables } from './hidden-variables.js';
import { launch, TIERS } from './launch.js';

/** What `ReachClient.start` runs: a host for the given executors, and with no servers configured, everything else too. */
export async function launchForClient(
  { configPath = '.', port, data }: ReachClientOptions,
  registered: readonly AgentExecutor[],
): Promise<{ url?: string; apiKey?: string; stop(): Promise<void> }> {
  const isFolder = statSync(configPath, { throwIfNoEntry: false })?.isDirectory();
  const project = await loadProject(configPath, isFolder ? {} : { configPath });
  const env = { ...process.env };
  const hasServers = readEnvironment(env, { dir: project.dir }).servers !== undefined;

  // Registered executors share this process, so the secrets leave its environment for as long as they run.
  const hidden = new Set<string>();
  const hide = (names: string[]): void => {
    for (const name of names.filter((one) => one in env)) {
      hidden.add(name);
      delete process.env[name];
    }
  };
  hide(hiddenVariables(project));
  const restore = (): void => hidden.forEach((name) => (process.env[name] ??= env[name]));
  let stop = (): Promise<void> => Promise.resolve(restore());
  try {
    const launched = await launch({
      project,
      env,
      port,
      data,
      hide,
      tiers: hasServers ? ['executor-host'] : TIERS,
      agents: { registered, registeredOnly: hasServers },
    });
    stop = () => launched.stop().finally(restore);
    await launched.ready;
    return { url: hasServers ? undefined : launched.url, apiKey: launched.apiKey, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
