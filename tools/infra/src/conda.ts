import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '#support';
import { userFolder, withLock } from './folders.js';
import { find, run } from './programs.js';

/** The package of each program, by folder. Those of one folder are needed together, and so installed together. */
const FOLDERS = {
  'deploy-programs': {
    helm: 'kubernetes-helm',
    'kube-apiserver': 'kubernetes-server',
    etcd: 'etcd',
    'docker-compose': 'docker-compose',
  },
  go: { go: 'go-nocgo>=1.26' },
};

/** The path of a program for the tests: from PATH, or else installed once from conda-forge. */
export async function deployProgram(name: keyof (typeof FOLDERS)['deploy-programs'] | 'go'): Promise<string> {
  const found = find(name);
  if (found) return found;
  const [folder, packages] = Object.entries(FOLDERS).find(([, programs]) => name in programs)!;
  const prefix = join(userFolder(), folder);
  const done = join(prefix, 'complete');
  await withLock(prefix, async () => {
    if (existsSync(done)) return;
    if (!find('micromamba')) throw new SetupError(`Missing ${name}. Install it, or micromamba to fetch it.`);
    await run('micromamba', ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', ...Object.values(packages)]);
    writeFileSync(done, '');
  });
  return join(prefix, 'bin', name);
}
