import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

type Env = Readonly<Record<string, string | undefined>>;

/** How long a value from a file is used before the file is read again. */
export const VARIABLE_REREAD_MS = 1000;

export const isInFile = (env: Env, name: string): boolean => Boolean(env[`${name}_FILE`]);

/** A tool's or trigger's variable. `NAME_FILE` wins over `NAME`, and is relative to `dir`. Undefined if it cannot be read. */
export function readVariable(env: Env, name: string, dir: string): string | undefined {
  if (!isInFile(env, name)) return env[name];
  try {
    return readFileSync(resolve(dir, env[`${name}_FILE`]!), 'utf8').replace(/^\uFEFF|[\r\n]+$/g, '');
  } catch {
    return undefined;
  }
}

/** A clause that leaves the path out, in case the secret itself was put there. */
export function whyUnset(env: Env, name: string): string {
  return isInFile(env, name)
    ? `the file that ${name}_FILE names is empty or cannot be read`
    : `neither ${name} nor ${name}_FILE is set`;
}
