import { cpSync, mkdirSync, realpathSync, symlinkSync, chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { find, run } from './programs.js';

const PROGRAMS = ['sh', 'env', 'ln', 'mv', 'mkdir', 'chown', 'node'];
export const AUTHORITIES = '/etc/ssl/certs/ca-certificates.crt';
/** Native modules link to these, though Node itself may not. */
const BESIDE_LIBC = ['libdl.so.2', 'libpthread.so.0', 'librt.so.1', 'libm.so.6'];

/** Fills `root` with this Debian machine's Node, npm and shell, to stand in for a base image that cannot be pulled. */
export async function writeLocalBase(root: string): Promise<void> {
  const copy = (from: string, to = from): void =>
    cpSync(realpathSync(from), join(root, to), { recursive: true, dereference: true });
  for (const folder of ['bin', 'root', 'tmp', 'usr/local/bin']) mkdirSync(join(root, folder), { recursive: true });
  chmodSync(join(root, 'tmp'), 0o1777);
  const libraries = new Set<string>();
  for (const program of PROGRAMS) {
    const path = program === 'node' ? process.execPath : find(program)!;
    copy(path, `/usr/bin/${program}`);
    for (const [library] of (await run('ldd', [path])).stdout.matchAll(/\/\S+/g)) libraries.add(library);
  }
  const libc = [...libraries].find((library) => library.includes('/libc.so'))!;
  for (const name of BESIDE_LIBC) libraries.add(join(dirname(libc), name));
  for (const file of [...libraries, AUTHORITIES]) copy(file);
  copy(join(realpathSync(find('npm')!), '../..'), '/usr/lib/npm');
  symlinkSync('/usr/lib/npm/bin/npm-cli.js', join(root, 'usr/bin/npm'));
  symlinkSync('/usr/bin/sh', join(root, 'bin/sh'));
}
