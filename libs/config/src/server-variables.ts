import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { messageOf, SetupError } from '#support';

export type Read = (name: string) => string | undefined;

/** PEM text. Without `ca`, the system's authorities are trusted. */
export interface Tls {
  ca?: string;
  cert?: string;
  key?: string;
}

const SECRETS = [
  'REACH_ADMIN_KEY',
  'REACH_SIGNING_KEY',
  'REACH_DATABASE_URL',
  'REACH_REDIS_URL',
  'REACH_REDIS_SENTINEL_USERNAME',
  'REACH_REDIS_SENTINEL_PASSWORD',
  'REACH_KAFKA_USERNAME',
  'REACH_KAFKA_PASSWORD',
  ...['KAFKA', 'REDIS', 'DATABASE'].flatMap((server) => ['CA', 'CERT', 'KEY'].map((part) => `REACH_${server}_${part}`)),
];

/** The platform's own secrets, each also as `NAME_FILE`. */
export const PLATFORM_SECRETS = SECRETS.flatMap((name) => [name, `${name}_FILE`]);

const ADDRESS = /^(?:[\w.-]+|\[[\da-f:.]+\]):(\d+)$/i;

export const isPort = (text: string): boolean => /^\d{1,5}$/.test(text) && Number(text) <= 65_535;

/** A blank variable counts as unset. A secret's `NAME_FILE` wins over `NAME`, and is relative to `dir`. */
export function readerOf(env: Readonly<Record<string, string | undefined>>, dir: string): Read {
  return (name) => {
    const path = SECRETS.includes(name) && env[`${name}_FILE`]?.trim();
    if (!path) return env[name]?.trim() || undefined;
    let value: string;
    try {
      value = readFileSync(resolve(dir, path), 'utf8').trim();
    } catch (error) {
      // The path is left out, in case the secret itself was put there.
      throw new SetupError(`The file that ${name}_FILE names cannot be read (${(error as { code: string }).code}).`);
    }
    if (!value) throw new SetupError(`The file that ${name}_FILE names is empty.`);
    return value;
  };
}

/** The message leaves the value out, since a URL may hold a password. */
export function readUrl(read: Read, name: string, schemes: string[]): string | undefined {
  const url = read(name);
  if (url === undefined || schemes.some((scheme) => url.startsWith(scheme))) return url;
  throw new SetupError(`${name} must be a URL that starts with ${schemes.join(' or ')}.`);
}

export function readAddresses(read: Read, name: string): string[] | undefined {
  const text = read(name);
  if (text === undefined) return undefined;
  const addresses = text.match(/[^\s,]+/g);
  if (addresses?.every((address) => isPort(ADDRESS.exec(address)?.[1] ?? ''))) return addresses;
  throw new SetupError(`${name} must list HOST:PORT pairs, separated by commas.`);
}

export function readChoice<T extends string>(read: Read, name: string, choices: readonly T[]): T | undefined {
  const value = read(name)?.toLowerCase() as T | undefined;
  if (value === undefined || choices.includes(value)) return value;
  throw new SetupError(`${name} must be one of ${choices.join(', ')}.`);
}

/** Undefined if none of `PREFIX_CA`, `PREFIX_CERT` and `PREFIX_KEY` is set. */
export function readTls(read: Read, prefix: string): Tls | undefined {
  const [ca, cert, key] = ['CA', 'CERT', 'KEY'].map((part) => {
    const name = `${prefix}_${part}`;
    const pem = read(name);
    if (pem === undefined || pem.includes('-----BEGIN ')) return pem;
    throw new SetupError(`${name} must hold PEM text. To name a file, set ${name}_FILE.`);
  });
  if (!ca && !cert && !key) return undefined;
  if (!cert !== !key) throw new SetupError(`Set both ${prefix}_CERT and ${prefix}_KEY, or neither.`);
  try {
    createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new SetupError(`${prefix}_CERT and ${prefix}_KEY cannot be used: ${messageOf(error)}`);
  }
  return { ca, cert, key };
}
