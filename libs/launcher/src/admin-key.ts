import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '#config';
import { SetupError } from '#support';

/** The configured key, or in embedded mode the one kept in the data folder, which is made on first use. */
export function adminKeyOf({ adminKey, servers, dataDir }: Environment): string {
  if (adminKey) return adminKey;
  if (servers)
    throw new SetupError(
      'The gateway needs REACH_ADMIN_KEY: an API key is always required. Try `openssl rand -hex 32`.',
    );
  const file = join(dataDir, 'admin.key');
  const stored = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  if (stored) return stored;
  const key = `reach_${randomBytes(24).toString('base64url')}`;
  writeFileSync(file, `${key}\n`, { mode: 0o600, flush: true });
  return key;
}
