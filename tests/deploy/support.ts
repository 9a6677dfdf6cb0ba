import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '#dev/rig';

/** The line of the manual that starts so, so that the rights which it lists are the ones tested. */
export function documented(start: string): string {
  const lines = readFileSync(join(ROOT, 'docs/deploy.md'), 'utf8').split('\n');
  return lines.find((line) => line.startsWith(start))!;
}

export const redisUser = (namespace: string): string =>
  documented('user reach ').replace('PASSWORD', 'p@ss/word').replace('{reach}', `{${namespace}}`);
export const REDIS_LOGIN = `reach:${encodeURIComponent('p@ss/word')}`;

export const tlsFiles = (prefix: string, { certFile, keyFile }: { certFile: string; keyFile: string }) => ({
  [`${prefix}_CA_FILE`]: certFile,
  [`${prefix}_CERT_FILE`]: certFile,
  [`${prefix}_KEY_FILE`]: keyFile,
});
