import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '#support';
import { userFolder, withLock } from './folders.js';
import { find, run } from './programs.js';

const PACKAGES = {
  helm: 'kubernetes-helm',
  'kube-apiserver': 'kubernetes-server',
  etcd: 'etcd',
  'docker-compose': 'docker-compose',
};

/** The path of a program for the deployment tests: from PATH, or else installed once from conda-forge. */
export async function deployProgram(name: keyof typeof PACKAGES): Promise<string> {
  const found = find(name);
  if (found) return found;
  const prefix = join(userFolder(), 'deploy-programs');
  const done = join(prefix, 'complete');
  await withLock(prefix, async () => {
    if (existsSync(done)) return;
    if (!find('micromamba')) throw new SetupError(`Missing ${name}. Install it, or micromamba to fetch it.`);
    await run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...Object.values(PACKAGES)]);
    writeFileSync(done, '');
  });
  return join(prefix, 'bin', name);
}
