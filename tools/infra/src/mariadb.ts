import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { SetupError } from '#support';
import { userFolder, withLock } from './folders.js';
import { ask, freePort, HOST } from './ports.js';
import { find, run } from './programs.js';
import { Server } from './server.js';

export interface MariaDb {
  /** Of the database `test`, for a user with every right. */
  url: string;
  /** Stops the server and deletes its data. */
  down(): Promise<void>;
}

/** Debian's mariadb-server without its system service. */
const PACKAGES = ['mariadb-server-core', 'mariadb-client-core'];
/** Not on an ordinary user's PATH. */
const DEBIAN_SERVER = '/usr/sbin/mariadbd';

async function ensureServer(): Promise<string> {
  const found = find('mariadbd') ?? (existsSync(DEBIAN_SERVER) ? DEBIAN_SERVER : undefined);
  if (found) return found;
  if (process.getuid?.() !== 0 || !find('apt-get')) {
    const apt = `sudo apt-get update && sudo apt-get install -y ${PACKAGES.join(' ')}`;
    throw new SetupError(`Missing mariadbd. Run: ${process.platform === 'darwin' ? 'brew install mariadb' : apt}`);
  }
  await withLock(join(userFolder(), 'install'), async () => {
    const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }, maxBuffer: Infinity };
    await run('apt-get', ['update'], options);
    await run('apt-get', ['install', '-y', '--no-install-recommends', ...PACKAGES], options);
  });
  return DEBIAN_SERVER;
}

/** A private MariaDB on loopback, for the tests of the sql tool. */
export async function startMariaDb(): Promise<MariaDb> {
  const program = await ensureServer();
  const dir = mkdtempSync(join(userFolder(), 'mariadb-'));
  const port = await freePort();
  const common = [
    '--no-defaults',
    `--datadir=${dir}/data`,
    `--user=${userInfo().username}`,
    '--innodb-log-file-size=8M',
  ];
  const server = new Server('MariaDB', port, dir, {
    async prepare() {
      await run('mariadb-install-db', [...common, '--auth-root-authentication-method=normal']);
      return { program, args: [...common, `--bind-address=${HOST}`, `--port=${port}`, `--socket=${dir}/socket`] };
    },
    answers: async () => (await ask(port, '')).includes('MariaDB'),
  });
  const down = async (): Promise<void> => {
    await server.kill();
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  await server.start().catch(async (error: unknown) => {
    await down();
    throw error;
  });
  return { url: `mysql://root@${HOST}:${port}/test`, down };
}
