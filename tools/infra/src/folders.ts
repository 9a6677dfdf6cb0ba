import { lstatSync, mkdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { SetupError } from '#support';

/** Others may pass through it, because under root PostgreSQL runs as another user. */
export function ownFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o711 });
  if (lstatSync(path).uid !== process.getuid?.()) throw new SetupError(`${path} belongs to another user.`);
  return path;
}

export function userFolder(): string {
  return ownFolder(join(tmpdir(), `agent-reach-infra-${process.getuid?.()}`));
}

export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  const retries = { retries: 9000, factor: 1, minTimeout: 100 };
  const release = await lock(path, { realpath: false, stale: 20_000, retries });
  try {
    return await work();
  } finally {
    await release();
  }
}
