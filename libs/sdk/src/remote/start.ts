import { executorsIn } from '#runtime';
import { messageOf, SetupError } from '#support';
import type { ReachClientOptions } from '../client.js';
import type { AgentExecutor } from '../types.js';
import { Worker } from './worker.js';

const DEFAULT_DRAIN_MS = 1_800_000;

/** What `ReachClient.start` runs when it is given a gateway's URL. */
export async function startRemote(
  { url = '', apiKey, drainMs = DEFAULT_DRAIN_MS }: ReachClientOptions,
  executors: readonly AgentExecutor[],
): Promise<{ url: string; stop(): Promise<void> }> {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new SetupError("ReachClient: url must be a gateway's address, such as http://127.0.0.1:8080.");
  if (!apiKey) throw new SetupError('ReachClient: a url needs an apiKey with the execute scope.');
  try {
    executorsIn(executors);
  } catch (error) {
    throw new SetupError(`registerExecutor: ${messageOf(error)}`);
  }
  const workers = executors.map((executor) => new Worker(url, apiKey, executor));
  const stop = async (): Promise<void> => void (await Promise.all(workers.map((worker) => worker.stop(drainMs))));
  try {
    await Promise.all(workers.map((worker) => worker.check()));
  } catch (error) {
    await stop();
    throw error;
  }
  for (const worker of workers) worker.start();
  return { url, stop };
}
