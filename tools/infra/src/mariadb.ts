import { mkdtempSync, rmSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { userFolder } from './folders.js';
import { ask, freePort, HOST } from './ports.js';
import { ensurePrograms, find, run } from './programs.js';
import { Server } from './server.js';

export interface MariaDb {
  /** Of the database `test`, for a user with every right. */
  url: string;
  /** Stops the server and deletes its data. */
  down(): Promise<void>;
}

/** A private MariaDB on loopback, for the tests of the sql tool. */
export async function startMariaDb(): Promise<MariaDb> {
  await ensurePrograms(['mariadbd']);
  const program = find('mariadbd')!;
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
