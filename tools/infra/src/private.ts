import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { userFolder } from './folders.js';
import { makePlan, serversOf, startAll, stopAll, type InfraOptions, type Servers } from './plan.js';

export interface Infra extends Servers {
  /** Stops every server and deletes its data. */
  down(): Promise<void>;
}

/** Starts servers that nobody else uses, so that a test may kill, pause and restart them. */
export async function startInfra(options: InfraOptions): Promise<Infra> {
  const root = mkdtempSync(join(userFolder(), 'private-'));
  chmodSync(root, 0o711);
  const servers = serversOf(root, await makePlan(options));
  const abandon = (): void => servers.all.forEach((server) => server.signal('SIGKILL'));
  const down = async (): Promise<void> => {
    await stopAll(servers);
    process.off('exit', abandon);
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  };
  process.once('exit', abandon);
  try {
    await startAll(servers);
  } catch (error) {
    await down();
    throw error;
  }
  return { ...servers, down };
}
