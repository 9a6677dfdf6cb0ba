import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, HOST } from './ports.js';
import { ensurePrograms, run } from './programs.js';
import type { Sandbox } from './sandbox.js';
import type { Server } from './server.js';

export interface SecureRedis {
  server: Server;
  address: string;
  /** Runs a command as the default user, who may do anything. */
  cli(...command: string[]): Promise<string>;
}

export const REDIS_ADMIN_PASSWORD = 'admin-password';

/** A Redis, or with `--sentinel` a Sentinel, that asks for TLS, a client certificate and a password. */
export async function startSecureRedis(sandbox: Sandbox, settings: string[], ...flags: string[]): Promise<SecureRedis> {
  await ensurePrograms(['ps', 'redis-server']);
  const { certFile, keyFile } = sandbox;
  const port = await freePort();
  const login = ['--tls', '--cacert', certFile, '--cert', certFile, '--key', keyFile, '-h', HOST, '-p', `${port}`];
  const env = { ...process.env, REDISCLI_AUTH: REDIS_ADMIN_PASSWORD };
  const cli = async (...command: string[]): Promise<string> =>
    (await run('redis-cli', [...login, ...command], { env })).stdout.trim();
  const common = [
    `bind ${HOST}`,
    'port 0',
    `tls-port ${port}`,
    `tls-cert-file ${certFile}`,
    `tls-key-file ${keyFile}`,
    `tls-ca-cert-file ${certFile}`,
    'tls-replication yes',
    'tls-cluster yes',
    `requirepass ${REDIS_ADMIN_PASSWORD}`,
    'set-proc-title no',
  ];
  const server = await sandbox.start('redis', port, (dir) => ({
    async prepare() {
      const file = join(dir, 'redis.conf');
      writeFileSync(file, [...common, ...settings, ''].join('\n'));
      return { program: 'redis-server', args: [file, ...flags] };
    },
    answers: async () => (await cli('ping').catch(() => '')) === 'PONG',
  }));
  return { server, address: `${HOST}:${port}`, cli };
}
