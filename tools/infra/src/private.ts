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
  const remove = (): void => rmSync(root, { recursive: true, force: true, maxRetries: 5 });
  const abandon = (): void => {
    for (const server of servers.all) server.signal('SIGKILL');
    remove();
  };
  const down = async (): Promise<void> => {
    await stopAll(servers);
    process.off('exit', abandon);
    remove();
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
