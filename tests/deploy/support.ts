import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '#dev/rig';

const MANUAL = readFileSync(join(ROOT, 'docs/deploy.md'), 'utf8');

/** The lines of the manual from the one that starts so, to the end of its block. What it says is then what is tested. */
export function documentedLines(start: string): string[] {
  const lines = MANUAL.split('\n').map((line) => line.trim());
  const first = lines.findIndex((line) => line.startsWith(start));
  if (first < 0) throw new Error(`No line of the manual starts with ${start}`);
  return lines.slice(
    first,
    lines.findIndex((line, at) => at > first && /^(```)?$/.test(line)),
  );
}

export const documented = (start: string): string => documentedLines(start)[0]!;

export function documentedTable(start: string): Record<string, string>[] {
  const [head, , ...rows] = documentedLines(start).map((line) => line.split('|').map((cell) => cell.trim()));
  return rows.map((row) => Object.fromEntries(head!.map((column, at) => [column, row[at]!])));
}

export const redisUser = (namespace: string): string =>
  documented('user reach ').replace('PASSWORD', 'p@ss/word').replace('{reach}', `{${namespace}}`);
export const REDIS_LOGIN = `reach:${encodeURIComponent('p@ss/word')}`;

export const tlsFiles = (prefix: string, { certFile, keyFile }: { certFile: string; keyFile: string }) => ({
  [`${prefix}_CA_FILE`]: certFile,
  [`${prefix}_CERT_FILE`]: certFile,
  [`${prefix}_KEY_FILE`]: keyFile,
});
