import { chownSync, existsSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HOST } from './ports.js';
import { find, run } from './programs.js';
import type { Command, Recipe } from './server.js';

/** PostgreSQL refuses to run as root. */
async function unprivilegedUser(): Promise<Command['user']> {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag: string): Promise<number> => Number((await run('id', [flag, 'nobody'])).stdout);
  return { uid: await id('-u'), gid: await id('-g') };
}

const binary = (name: string): string => join(dirname(realpathSync(find('postgres')!)), name);

export function postgresRecipe(dir: string, port: number, password: string): Recipe {
  const data = join(dir, 'data');
  return {
    async prepare() {
      const user = await unprivilegedUser();
      if (user) chownSync(dir, user.uid, user.gid);
      if (!existsSync(data)) {
        const [partial, passwordFile] = [`${data}.partial`, join(dir, 'password')];
        rmSync(partial, { recursive: true, force: true });
        writeFileSync(passwordFile, password);
        const login = ['-U', 'reach', '-A', 'scram-sha-256', `--pwfile=${passwordFile}`];
        await run(binary('initdb'), ['-D', partial, ...login, '-E', 'UTF8', '--locale=C', '-N'], { cwd: dir, ...user });
        renameSync(partial, data);
      }
      // We know that it is not running; PostgreSQL would take any process with the old pid for itself.
      rmSync(join(data, 'postmaster.pid'), { force: true });
      const settings = [
        `listen_addresses=${HOST}`,
        `port=${port}`,
        'unix_socket_directories=',
        'fsync=on',
        'max_connections=300',
        'shared_buffers=256MB',
      ];
      return { program: binary('postgres'), args: ['-D', data, ...settings.flatMap((one) => ['-c', one])], user };
    },
    answers: () =>
      run(binary('pg_isready'), ['-h', HOST, '-p', String(port), '-U', 'reach', '-d', 'postgres']).then(
        () => true,
        () => false,
      ),
  };
}
