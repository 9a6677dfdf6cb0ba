import { randomBytes } from 'node:crypto';
import { chownSync, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, HOST } from './ports.js';
import { postgresRecipe } from './postgres.js';
import { ensurePrograms } from './programs.js';
import type { Sandbox } from './sandbox.js';

/** Starts a PostgreSQL that asks for TLS, a client certificate and a password, and answers with its superuser's URL. */
export async function startSecurePostgres(sandbox: Sandbox): Promise<string> {
  await ensurePrograms(['ps', 'postgres']);
  const [port, password] = [await freePort(), randomBytes(12).toString('hex')];
  await sandbox.start('postgres', port, (dir) => {
    const plain = postgresRecipe(dir, port, password);
    return {
      answers: plain.answers,
      async prepare() {
        const { program, args, user } = await plain.prepare();
        const [cert, key, hba] = [join(dir, 'cert.pem'), join(dir, 'key.pem'), join(dir, 'hba.conf')];
        copyFileSync(sandbox.certFile, cert);
        copyFileSync(sandbox.keyFile, key);
        writeFileSync(hba, `hostssl all all ${HOST}/32 scram-sha-256 clientcert=verify-ca\n`);
        if (user) for (const file of [cert, key, hba]) chownSync(file, user.uid, user.gid);
        const tls = [
          'ssl=on',
          `ssl_cert_file=${cert}`,
          `ssl_ca_file=${cert}`,
          `ssl_key_file=${key}`,
          `hba_file=${hba}`,
        ];
        return { program, args: [...args, ...tls.flatMap((one) => ['-c', one])], user };
      },
    };
  });
  return `postgres://reach:${password}@${HOST}:${port}/postgres`;
}
